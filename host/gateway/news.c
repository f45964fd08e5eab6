/* The lists, and telling a client when one of them or a resource has changed. */
#include "gateway/peer.h"

#include "base/text.h"
#include "toolkit/features.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FOLLOWED = 1000 };

static th_toolkit *toolkit_of(const th_interest *interest) {
    return interest->peer->gateway->toolkit;
}

static th_json *items_of(const th_view *view, th_revision revision, th_list_kind kind) {
    th_list entries = {0};
    if (kind == TH_LIST_TOOLS)
        th_view_list(view, false, &entries);
    else
        th_features_list(view, (th_feature)kind, &entries);
    th_json *items = th_json_array();
    TH_EACH (const th_entry, entry, &entries)
        th_revision_adapt_item(revision, kind, th_json_push(items, th_view_describe(view, entry)));
    th_list_free(&entries);
    return items;
}

static uint64_t hash_of(const th_json *items) {
    char *text = th_json_print(items);
    uint64_t hash = th_hash(text);
    free(text);
    return hash;
}

static th_view view_of(const th_interest *interest) {
    return (th_view){th_toolkit_catalog(toolkit_of(interest)),
                     interest->task ? interest->task->caller
                                    : th_peer_caller(interest->peer, NULL)};
}

static uint64_t current_hash(const th_interest *interest, th_list_kind kind) {
    th_peer *peer = interest->peer;
    th_view view = view_of(interest);
    th_json *items =
        items_of(&view, interest->task ? interest->task->revision : peer->revision, kind);
    uint64_t hash = hash_of(items);
    th_json_free(items);
    return hash;
}

static th_json *tagged(const th_interest *interest) {
    th_json *params = th_json_object();
    if (interest->task)
        th_json_add(th_json_add(params, "_meta", th_json_object()), TH_MCP_META("subscriptionId"),
                    th_json_copy(interest->task->request->id));
    return params;
}

/* A session with no stream of its own is told on that of a request. */
static th_channel *channel_of(const th_interest *interest) {
    const th_task *running;
    TAILQ_FOREACH (running, &interest->peer->running, link)
        if (!running->channel->is_gone)
            break;
    return interest->task ? interest->task->channel : interest->peer->standing ?: running ? running->channel : NULL;
}

void th_interest_announce(th_interest *interest, unsigned lists) {
    th_channel *channel = channel_of(interest);
    if (!interest->task) /* once is enough until it lists again */
        interest->lists &= ~lists;
    interest->unsent |= lists & 1U << TH_LIST_TEMPLATES ? lists | 1U << TH_LIST_RESOURCES : lists;
    for (th_list_kind kind = 0; channel && kind < TH_LIST_TEMPLATES; kind++)
        if (interest->unsent & 1U << kind)
            th_rpc_notify(&channel->rpc, th_mcp_lists[kind].changed,
                          interest->task ? tagged(interest) : NULL);
    interest->unsent = channel ? 0 : interest->unsent;
}

static void on_changed(th_watcher *watcher) {
    th_interest *interest = TH_OWNER(watcher, th_interest, watcher);
    if (interest->generation == toolkit_of(interest)->generation)
        return;
    interest->generation = toolkit_of(interest)->generation;
    unsigned changed = 0;
    for (th_list_kind kind = 0; kind < TH_LIST_COUNT; kind++) {
        uint64_t hash =
            interest->lists & 1U << kind ? current_hash(interest, kind) : interest->hashes[kind];
        changed |= (unsigned)(hash != interest->hashes[kind]) << kind;
        interest->hashes[kind] = hash;
    }
    th_interest_announce(interest, changed);
}

static void on_updated(th_watcher *watcher, const char *source_id, const char *uri) {
    th_interest *interest = TH_OWNER(watcher, th_interest, watcher);
    th_channel *channel = channel_of(interest);
    TH_JSON_EACH (followed, channel ? interest->uris : NULL) {
        const char *own = th_json_get_text(followed, "uri"),
                   *rest = th_text_starts(uri, own) ? uri + strlen(own) : NULL;
        /* The news may be of a part of what is followed. */
        if (!th_text_is(th_json_get_text(followed, "source"), source_id) || !rest ||
            (*rest && *rest != '/' && !th_text_ends(own, "/")))
            continue;
        char *offered = th_sprintf("%s%s", th_json_key(followed), rest);
        th_view view = view_of(interest);
        const th_entry *whole =
            *rest ? th_features_find(&view, TH_FEATURE_RESOURCE, th_json_key(followed)) : NULL;
        if (!*rest || (whole && !th_features_withholds(&view, whole, uri))) {
            th_json *params = tagged(interest);
            th_json_add_text(params, "uri", offered);
            th_rpc_notify(&channel->rpc, "notifications/resources/updated", params);
        }
        free(offered);
    }
}

static void watch(th_interest *interest) {
    if (interest->is_watching)
        return;
    interest->is_watching = true;
    interest->watcher = (th_watcher){on_changed, on_updated};
    interest->generation = toolkit_of(interest)->generation;
    interest->uris = th_json_object();
    th_toolkit_watch(toolkit_of(interest), &interest->watcher);
}

static bool follow(th_interest *interest, const th_view *view, const char *uri) {
    watch(interest);
    const th_entry *entry = uri ? th_features_find(view, TH_FEATURE_RESOURCE, uri) : NULL;
    if (!entry || entry->source_kind != TH_SOURCE_MCP ||
        (entry->tool->is_per_user && view->caller.user) || th_json_get(interest->uris, uri) ||
        th_json_count(interest->uris) == MAX_FOLLOWED)
        return entry && th_json_get(interest->uris, uri);
    th_json *followed = th_json_add(interest->uris, uri, th_json_object());
    th_json_add_text(followed, "source", entry->source_id);
    th_json_add_text(followed, "uri", uri + th_features_uri_prefix(entry, uri));
    th_toolkit_follow(toolkit_of(interest), entry->source_id, th_json_get_text(followed, "uri"),
                      true);
    return true;
}

static void unfollow(th_interest *interest, th_json *followed) {
    th_toolkit_follow(toolkit_of(interest), th_json_get_text(followed, "source"),
                      th_json_get_text(followed, "uri"), false);
    th_json_free(th_json_detach(interest->uris, followed));
}

void th_interest_clear(th_interest *interest) {
    if (!interest->is_watching)
        return;
    while (th_json_first(interest->uris))
        unfollow(interest, th_json_first(interest->uris));
    th_json_free(interest->uris);
    th_toolkit_unwatch(toolkit_of(interest), &interest->watcher);
}

void th_task_list(th_task *task) {
    th_list_kind kind = (th_list_kind)task->method->feature;
    th_view view = th_task_view(task);
    th_json *result = th_json_object(), *items = th_json_add(result, th_mcp_lists[kind].key,
                                                             items_of(&view, task->revision, kind));
    if (th_revision_is_stateless(task->revision)) {
        th_json_add(result, "ttlMs", th_json_int(0));
        th_json_add_text(result, "cacheScope", "private");
    } else {
        th_interest *interest = &task->peer->interest;
        watch(interest);
        interest->lists |= 1U << kind;
        interest->hashes[kind] = hash_of(items);
    }
    th_task_answer(task, result);
}

/* Called again once its peer winds down, it ends the subscription. */
void th_task_listen(th_task *task) {
    th_interest *interest = task->interest = task->interest ?: TH_NEW(th_interest);
    interest->peer = task->peer;
    interest->task = task;
    if (task->peer->is_winding_down) {
        th_task_answer(task, tagged(interest));
        return;
    }
    const th_json *wanted = th_json_get(task->request->params, "notifications");
    th_json *params = tagged(interest),
            *granted = th_json_add(params, "notifications", th_json_object());
    th_view view = th_task_view(task);
    watch(interest);
    for (th_list_kind kind = 0; kind < TH_LIST_COUNT; kind++) {
        if (!th_json_is_true(th_json_get(wanted, th_mcp_lists[kind].news)))
            continue;
        interest->lists |= 1U << kind;
        interest->hashes[kind] = current_hash(interest, kind);
        th_json_set(granted, th_mcp_lists[kind].news, th_json_bool(true));
    }
    TH_JSON_EACH (uri, th_json_if_array(th_json_get(wanted, "resourceSubscriptions")))
        if (follow(interest, &view, th_json_text(uri)))
            th_json_push(th_json_ensure(granted, "resourceSubscriptions", th_json_array),
                         th_json_copy(uri));
    th_rpc_notify(&task->channel->rpc, "notifications/subscriptions/acknowledged", params);
}

void th_task_subscribe(th_task *task) {
    th_interest *interest = &task->peer->interest;
    th_view view = th_task_view(task);
    if (follow(interest, &view, th_json_get_text(task->request->params, "uri")))
        th_task_answer(task, th_json_object());
    else if (th_json_count(interest->uris) == MAX_FOLLOWED)
        th_task_refuse(task, th_rpc_error(TH_RPC_INVALID_PARAMS,
                                          "a client can follow 1,000 resources at most"));
    else if (th_features_find(&view, TH_FEATURE_RESOURCE,
                              th_json_get_text(task->request->params, "uri") ?: ""))
        th_task_refuse(task,
                       th_rpc_error(TH_RPC_INVALID_PARAMS, "that resource cannot be followed"));
    else
        th_task_refuse(task, th_no_such_resource(task));
}

void th_task_unsubscribe(th_task *task) {
    th_interest *interest = &task->peer->interest;
    th_json *followed =
        th_json_get(interest->uris, th_json_get_text(task->request->params, "uri") ?: "");
    if (followed)
        unfollow(interest, followed);
    th_task_answer(task, th_json_object());
}
