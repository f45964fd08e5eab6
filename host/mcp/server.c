#include "mcp/server.h"

#include "base/lines.h"
#include "base/text.h"
#include "mcp/revision.h"
#include "mcp/rpc.h"
#include "toolkit/invoke.h"
#include "toolkit/result.h"

#include <math.h>
#include <string.h>

typedef struct task task;
TAILQ_HEAD(tasks, task);

struct th_mcp_server {
    th_rpc rpc;
    th_toolkit *toolkit;
    th_mcp_server_options options;
    th_caller caller;
    th_revision revision;

    /* Requests start in the order that they came, so a call can follow its equip at once. The
     * first waits while sources are busy. */
    struct tasks queued, running;
    size_t load;
    th_waiter waiter;

    th_watcher watcher;
    bool has_listed;
    uint64_t listed_generation, listed_hash;
};

/* A request that needs the toolkit. */
struct task {
    th_mcp_server *server;
    th_rpc_request *request;
    th_revision revision;
    bool is_listing, refreshed;
    th_invocation *invocation;
    struct tasks *list;
    TAILQ_ENTRY(task) link;
};

static th_mcp_server *server_of(const th_rpc_request *request) {
    return TH_OWNER(request->rpc, th_mcp_server, rpc);
}

static void put(task *t, struct tasks *list) {
    if (t->list)
        TAILQ_REMOVE(t->list, t, link);
    if ((t->list = list))
        TAILQ_INSERT_TAIL(list, t, link);
}

/* Its request has been ended. */
static void retire(task *t) {
    t->server->load--;
    put(t, NULL);
    free(t);
}

static void cancel(task *t) {
    if (t->invocation)
        th_invocation_cancel(t->invocation);
    th_rpc_drop(t->request);
    retire(t);
}

/* Also notes what the list was, to know later whether it has changed. */
static th_json *make_listing(th_mcp_server *server) {
    th_view view = {th_toolkit_catalog(server->toolkit), server->caller};
    th_list entries = {0};
    th_view_list(&view, false, &entries);
    th_json *listing = th_json_object(), *tools = th_json_add(listing, "tools", th_json_array());
    TH_EACH (const th_entry, entry, &entries)
        th_revision_adapt_tool(th_json_push(tools, th_view_describe(&view, entry)));
    th_list_free(&entries);

    char *text = th_json_print(listing);
    server->listed_hash = th_hash(text);
    server->listed_generation = server->toolkit->generation;
    free(text);
    return listing;
}

static void announce_change(void *data) {
    th_mcp_server *server = data;
    server->has_listed = false;
    th_rpc_notify(&server->rpc, "notifications/tools/list_changed", NULL);
}

static const th_json *progress_token(const task *t) {
    return th_json_get(th_json_get(t->request->params, "_meta"), "progressToken");
}

static void on_progress(void *data, const th_progress_report *report) {
    task *t = data;
    if (!isfinite(report->done))
        return;
    th_json *params = th_json_object();
    th_json_lend(params, "progressToken", progress_token(t));
    th_json_add(params, "progress", th_json_double(report->done));
    if (report->total > 0 && isfinite(report->total))
        th_json_add(params, "total", th_json_double(report->total));
    if (report->message)
        th_json_add_text(params, "message", report->message);
    th_rpc_notify(&t->server->rpc, "notifications/progress", params);
}

/* Every failure but an unknown name is a result, so that the model reads it and can act. */
static void on_done(void *data, th_outcome outcome, th_json *result) {
    task *t = data;
    if (outcome == TH_OUTCOME_NO_SUCH_TOOL) {
        char *message = th_result_to_text(result);
        th_rpc_refuse(t->request, TH_RPC_INVALID_PARAMS, "%s", message);
        th_json_free(result);
        free(message);
    } else {
        th_revision_adapt_result(t->revision, result);
        th_rpc_answer(t->request, result);
    }
    retire(t);
}

static void run(task *t) {
    th_mcp_server *server = t->server;
    put(t, &server->running);
    if (t->is_listing) {
        th_rpc_answer(t->request, make_listing(server));
        server->has_listed = true;
        retire(t);
        return;
    }
    th_json *params = t->request->params;
    th_request request = {
        .caller = server->caller,
        .name = th_json_get_text(params, "name"),
        .arguments = th_json_take(params, "arguments"),
        .meta = th_json_get(params, "_meta"),
        .listener = {on_done, progress_token(t) ? on_progress : NULL, t, NULL, NULL}};
    th_invocation *invocation = th_invoke(server->toolkit, &request);
    if (invocation)
        t->invocation = invocation;
}

static void advance(th_waiter *waiter) {
    th_mcp_server *server = TH_OWNER(waiter, th_mcp_server, waiter);
    for (task *t; !waiter->toolkit && (t = TAILQ_FIRST(&server->queued));) {
        bool refresh = t->is_listing && !t->refreshed;
        t->refreshed = true;
        if (refresh || th_toolkit_is_busy(server->toolkit, TH_SOURCE_BUILTIN))
            th_toolkit_await(server->toolkit, waiter, refresh);
        else
            run(t);
    }
}

static void on_toolkit_changed(th_watcher *watcher) {
    th_mcp_server *server = TH_OWNER(watcher, th_mcp_server, watcher);
    if (!server->has_listed || server->listed_generation == server->toolkit->generation)
        return;
    uint64_t before = server->listed_hash;
    th_json_free(make_listing(server));
    if (server->listed_hash != before)
        announce_change(server);
}

static void enqueue(th_rpc_request *request, bool is_listing) {
    th_mcp_server *server = server_of(request);
    task *t = TH_NEW(task);
    *t = (task){.server = server,
                .request = request,
                .revision = server->revision,
                .is_listing = is_listing};
    server->load++;
    put(t, &server->queued);
    advance(&server->waiter);
}

static void handle_list(th_rpc_request *request) { enqueue(request, true); }

static void handle_call(th_rpc_request *request) {
    if (th_json_get_text(request->params, "name"))
        enqueue(request, false);
    else
        th_rpc_refuse(request, TH_RPC_INVALID_PARAMS,
                      "tools/call needs the tool's \"name\", as a string");
}

static void handle_initialize(th_rpc_request *request) {
    th_revision revision = server_of(request)->revision = th_revision_agree(request->params);
    th_rpc_answer(request, th_mcp_greeting(revision, "serverInfo", "toolhost",
                                           "{\"tools\": {\"listChanged\": true}}"));
}

static void handle_ping(th_rpc_request *request) { th_rpc_answer(request, th_json_object()); }

static task *find_task(struct tasks *list, const th_json *id) {
    task *t;
    TAILQ_FOREACH (t, list, link)
        if (th_text_is(th_json_token(id), th_json_token(t->request->id)) ||
            th_text_is(th_json_text(id), th_json_text(t->request->id)))
            break;
    return t;
}

static void handle_cancelled(th_rpc_request *request) {
    th_mcp_server *server = server_of(request);
    const th_json *id = th_json_get(request->params, "requestId");
    task *t = find_task(&server->running, id) ?: find_task(&server->queued, id);
    if (t)
        cancel(t);
    th_rpc_drop(request);
}

static void handle(th_rpc *rpc, th_rpc_request *request) {
    (void)rpc;
    static const struct {
        const char *method;
        bool has_id;
        void (*handle)(th_rpc_request *request);
    } methods[] = {{"tools/call", true, handle_call},
                   {"tools/list", true, handle_list},
                   {"initialize", true, handle_initialize},
                   {"ping", true, handle_ping},
                   {"notifications/cancelled", false, handle_cancelled}};
    for (size_t i = 0; i < TH_LENGTH(methods); i++) {
        if (strcmp(request->method, methods[i].method) == 0 && methods[i].has_id == !!request->id) {
            methods[i].handle(request);
            return;
        }
    }
    th_rpc_refuse(request, TH_RPC_NO_SUCH_METHOD, "toolhost has no method \"%.100s\"",
                  request->method);
}

static void send_message(th_rpc *rpc, const th_json *message) {
    const th_mcp_server_options *options = &TH_OWNER(rpc, th_mcp_server, rpc)->options;
    options->send(options->data, message);
}

th_mcp_server *th_mcp_server_new(th_toolkit *toolkit, const th_mcp_server_options *options) {
    static const th_rpc_ops ops = {.send = send_message, .handle = handle};
    th_mcp_server *server = TH_NEW(th_mcp_server);
    *server = (th_mcp_server){.toolkit = toolkit,
                              .options = *options,
                              .caller = {.route = TH_ROUTE_MCP, .session = th_session_new()},
                              .waiter = {.ready = advance},
                              .revision = TH_MCP_LAST_WITH_HANDSHAKE,
                              .watcher = {on_toolkit_changed}};
    server->caller.session->changed = announce_change;
    server->caller.session->data = server;
    TAILQ_INIT(&server->queued);
    TAILQ_INIT(&server->running);
    th_rpc_init(&server->rpc, &ops);

    th_toolkit_watch(toolkit, &server->watcher);
    return server;
}

void th_mcp_server_free(th_mcp_server *server) {
    for (task *t; (t = TAILQ_FIRST(&server->queued) ?: TAILQ_FIRST(&server->running));)
        cancel(t);
    th_toolkit_unwatch(server->toolkit, &server->watcher);
    th_waiter_cancel(&server->waiter);
    th_session_free(server->caller.session);
    free(server);
}

void th_mcp_server_receive(th_mcp_server *server, const char *text, size_t length, bool cut) {
    if (cut)
        th_rpc_complain(&server->rpc, TH_RPC_INVALID_REQUEST,
                        "the message is over the limit of " TH_MAX_MESSAGE_TEXT);
    else
        th_rpc_receive(&server->rpc, text, length);
}

size_t th_mcp_server_load(const th_mcp_server *server) { return server->load; }
