#include "mcp/link.h"

#include "base/log.h"
#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

enum {
    FIRST_RETRY_MS = 250,
    LONGEST_RETRY_MS = 30000,
    CALL_RETRY_MS =
        1000, /* a call does not wait out the backoff, but calls share one try in this time */
    STEADY_MS = 10000 /* one that has been up for this long starts its backoff afresh */
};

static th_link *link_of(th_connection *connection) {
    return TH_OWNER(connection, th_link, connection);
}

static th_remote *first_waiting(const th_link *link) {
    th_remote *call;
    TAILQ_FOREACH (call, &link->calls, in_link)
        if (call->is_waiting)
            break;
    return call;
}

/* A listener may make new calls meanwhile; those wait for the next time. */
static void release_waiting(th_link *link, const char *refusal) {
    size_t count = 0;
    th_remote *call;
    TAILQ_FOREACH (call, &link->calls, in_link)
        count += call->is_waiting;
    while (count-- && (call = first_waiting(link))) {
        call->is_waiting = false;
        if (refusal)
            th_remote_fail(call, refusal);
        else
            th_link_dispatch(call);
    }
}

void th_link_dispatch(th_remote *call) {
    th_link *link = call->link;
    if (link->connection.state == TH_CONNECTION_READY) {
        th_remote_send(call);
        return;
    }
    call->is_waiting = true;
    call->invocation->waiting_for =
        link->connection.is_authorizing ? "a token for its server" : "its server to start";
    if (link->connection.state != TH_CONNECTION_DOWN)
        return;
    int64_t wait = link->failures < 2
                       ? 0
                       : link->failed_ms +
                             th_backoff_ms(FIRST_RETRY_MS / 4, CALL_RETRY_MS, link->failures) -
                             th_now_ms();
    th_timer_set(&link->retry, wait > 0 ? wait : 0);
}

static void on_listed(th_connection *connection) {
    th_link *link = link_of(connection);
    if (link->failure && link->events.listed)
        th_log_at(TH_LEVEL_INFO, "MCP server \"%s\" is back",
                  connection->setup.config->source.name);
    link->ready_ms = link->ready_ms ?: th_now_ms();
    th_replace(&link->failure, NULL);
    if (link->events.listed)
        link->events.listed(link->events.data);
    release_waiting(link, NULL);
}

static void on_authorized(th_connection *connection, const char *refusal) {
    release_waiting(link_of(connection), refusal);
}

static void on_down(th_connection *connection, const char *message) {
    th_link *link = link_of(connection);
    link->failed_ms = th_now_ms();
    link->failures =
        link->ready_ms && link->failed_ms - link->ready_ms > STEADY_MS ? 1 : link->failures + 1;
    link->ready_ms = link->haunted_until_ms = 0;

    th_replace(&link->failure, th_strdup(message));
    if (link->stays_up)
        th_timer_set(&link->retry,
                     th_backoff_ms(FIRST_RETRY_MS, LONGEST_RETRY_MS, link->failures - 1));
    if (link->events.down)
        link->events.down(link->events.data, message);
    release_waiting(link, message);
}

/* On a connection that all calls share, a message names none of them. It is then tied to one only
 * if all that are under way, or were lately given up, have the same caller. */
static th_remote *call_at_hand(th_link *link) {
    th_remote *call, *found = NULL;
    int64_t related = link->connection.rpc.related;
    TAILQ_FOREACH (call, &link->calls, in_link) {
        if (!call->pending.id || (related && call->pending.id != related))
            continue;
        if (found && (!found->asker || found->asker != call->asker))
            return NULL;
        found = found && found->invocation ? found : call;
    }
    bool is_haunted = found && !related && th_now_ms() < link->haunted_until_ms &&
                      (!found->asker || found->asker != link->haunted_by);
    return is_haunted ? NULL : found;
}

static void pass_progress(th_link *link, const th_json *params) {
    int64_t id = th_json_get_int(params, "progressToken");
    const char *done = th_json_token(th_json_get(params, "progress")),
               *total = th_json_token(th_json_get(params, "total"));
    th_remote *call;
    TAILQ_FOREACH (call, &link->calls, in_link)
        if (id && call->pending.id == id)
            break;
    if (call && call->invocation && done)
        th_invocation_progress(call->invocation,
                               &(th_progress_report){th_number_to_double(done),
                                                     th_number_to_double(total ?: "0"),
                                                     th_json_get_text(params, "message")});
}

static void pass_log(th_link *link, const th_json *params) {
    const th_remote *call = call_at_hand(link);
    const th_listener *listener = call && call->invocation ? &call->invocation->listener : NULL;
    if (listener && listener->log && th_json_is_object(params))
        listener->log(listener->data, params);
}

static void handle(th_connection *connection, th_rpc_request *request) {
    th_link *link = link_of(connection);
    const char *uri = th_json_get_text(request->params, "uri");
    if (request->id && th_text_is(request->method, "elicitation/create")) {
        th_question_in_request(call_at_hand(link), request);
        return;
    }
    if (th_text_is(request->method, "notifications/progress"))
        pass_progress(link, request->params);
    else if (th_text_is(request->method, "notifications/message"))
        pass_log(link, request->params);
    else if (th_text_is(request->method, "notifications/resources/updated") && uri &&
             link->events.updated)
        link->events.updated(link->events.data, uri);
    th_rpc_refuse(request, TH_RPC_NO_SUCH_METHOD, "this client does not support %s",
                  request->method);
}

void th_link_open(th_link *link) {
    th_timer_stop(&link->retry);
    if (link->connection.state == TH_CONNECTION_DOWN)
        th_connection_open(&link->connection);
}

static void on_retry(void *link) { th_link_open(link); }

static bool has_own_key(const th_server_config *config) {
    TH_JSON_EACH (header, config->headers)
        if (strcasecmp(th_json_key(header), "Authorization") == 0)
            return true;
    return false;
}

th_link *th_link_new(const th_transport_setup *setup, th_visit *visit,
                     const th_link_events *events) {
    static const th_connection_events connection_events = {on_listed, on_authorized, on_down,
                                                           handle};
    th_link *link = TH_NEW(th_link);
    link->events = *events;
    TAILQ_INIT(&link->calls);
    th_timer_init(&link->retry, setup->loop, on_retry, link);
    th_connection_init(&link->connection, setup, &connection_events);
    if (setup->config->transport != TH_TRANSPORT_STDIO && setup->config->url &&
        !has_own_key(setup->config))
        link->connection.setup.oauth = th_oauth_new(setup->loop, setup->config, visit);
    return link;
}

void th_link_free(th_link *link) {
    while (!TAILQ_EMPTY(&link->calls))
        th_remote_free(TAILQ_FIRST(&link->calls));
    th_timer_stop(&link->retry);
    th_connection_close(&link->connection);
    if (link->connection.setup.oauth)
        th_oauth_free(link->connection.setup.oauth);
    free(link->failure);
    free(link);
}
