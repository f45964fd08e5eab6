#include "mcp/client.h"

#include "base/error.h"
#include "base/number.h"
#include "base/url.h"
#include "mcp/connection.h"
#include "toolkit/invoke.h"

typedef struct remote_call remote_call;

typedef struct {
    th_connection connection;
    th_source *source;
    TAILQ_HEAD(, remote_call) waiting; /* for the connection to be ready */
} client;

struct remote_call {
    th_rpc_pending pending;
    client *client;
    th_invocation *invocation;
    bool resent;
    TAILQ_ENTRY(remote_call) link;
};

static client *client_of(th_connection *connection) {
    return TH_OWNER(connection, client, connection);
}

static void send_call(remote_call *call) {
    th_invocation *invocation = call->invocation;
    th_rpc *rpc = &call->client->connection.rpc;
    th_json *params = th_json_object();
    th_json_add_text(params, "name", invocation->entry->tool->name);
    th_json_lend(params, "arguments", invocation->arguments);
    if (invocation->meta || invocation->listener.progress) {
        th_json *meta = th_json_add(params, "_meta", th_revision_forward_meta(invocation->meta));
        if (invocation->listener.progress)
            th_json_add(meta, "progressToken", th_json_int(th_rpc_next_id(rpc)));
    }
    invocation->waiting_for = NULL;
    th_rpc_call(rpc, &call->pending, "tools/call", params);
}

static void dispatch(remote_call *call) {
    th_connection *connection = &call->client->connection;
    if (connection->state == TH_CONNECTION_READY) {
        send_call(call);
        return;
    }
    call->invocation->waiting_for = "its server to start";
    TAILQ_INSERT_TAIL(&call->client->waiting, call, link);
    if (connection->state == TH_CONNECTION_DOWN)
        th_connection_open(connection);
}

static void on_reply(th_rpc_pending *pending, th_rpc_reply *reply) {
    remote_call *call = TH_OWNER(pending, remote_call, pending);
    if (reply->never_ran && !call->resent) {
        call->resent = true;
        dispatch(call);
        return;
    }
    th_invocation *invocation = call->invocation;
    const th_connection *connection = &call->client->connection;
    free(call);
    if (th_json_is_object(reply->result)) {
        th_json *result = reply->result;
        reply->result = NULL;
        if (!th_json_is_array(th_json_get(result, "content")))
            th_json_set(result, "content", th_json_array());
        th_invocation_finish(invocation, result);
        return;
    }
    char *message = reply->result
                        ? th_connection_say(connection, "gave a result that is not an object")
                        : th_connection_explain(connection, "the call", reply);
    th_invocation_fail(invocation, reply->error ? TH_OUTCOME_ANSWERED : TH_OUTCOME_UNREACHABLE,
                       "%s", message);
    free(message);
}

static void on_progress(th_rpc_pending *pending, const th_json *params) {
    const char *done = th_json_token(th_json_get(params, "progress"));
    const char *total = th_json_token(th_json_get(params, "total"));
    if (done)
        th_invocation_progress(TH_OWNER(pending, remote_call, pending)->invocation,
                               &(th_progress_report){th_number_to_double(done),
                                                     th_number_to_double(total ?: "0"),
                                                     th_json_get_text(params, "message")});
}

static void start(th_invocation *invocation) {
    remote_call *call = invocation->state = TH_NEW(remote_call);
    *call = (remote_call){.pending.replied = on_reply,
                          .client = invocation->entry->tool->owner,
                          .invocation = invocation};
    dispatch(call);
}

static void cancel(th_invocation *invocation) {
    remote_call *call = invocation->state;
    if (!call)
        return;
    th_rpc *rpc = &call->client->connection.rpc;
    if (call->pending.id) {
        th_json *params = th_json_object();
        th_json_add(params, "requestId", th_json_int(call->pending.id));
        th_json_add_text(params, "reason", invocation->timed_out ? "timed out" : "cancelled");
        th_rpc_forget(rpc, &call->pending);
        th_rpc_notify(rpc, "notifications/cancelled", params);
    } else {
        TAILQ_REMOVE(&call->client->waiting, call, link);
    }
    free(call);
}

static void on_listed(th_connection *connection, th_json *tools) {
    static const th_tool_ops ops = {.start = start, .cancel = cancel};
    client *self = client_of(connection);
    th_toolset *set = th_toolset_new(NULL, self);
    th_list problems = {0};
    for (th_json *tool; (tool = th_json_detach(tools, th_json_first(tools)));) {
        if (th_name_is_valid(th_json_get_text(tool, "name"))) {
            th_toolset_add(set, tool, &ops, NULL);
            continue;
        }
        if (!problems.count)
            th_problems_add(&problems, false,
                            "MCP server \"%s\" lists a tool with no usable name, which is left out",
                            self->source->name);
        th_json_free(tool);
    }
    th_json_free(tools);
    th_source_set_problems(self->source, &problems);
    th_source_publish(self->source, set);
    for (remote_call *call; (call = TAILQ_FIRST(&self->waiting));) {
        TAILQ_REMOVE(&self->waiting, call, link);
        send_call(call);
    }
}

static void on_down(th_connection *connection, const char *message) {
    client *self = client_of(connection);
    th_source_fail(self->source, "%s", message);
    /* A listener may make a new call, which starts the server again; the rest then wait for that.
     */
    for (remote_call *call;
         connection->state == TH_CONNECTION_DOWN && (call = TAILQ_FIRST(&self->waiting));) {
        TAILQ_REMOVE(&self->waiting, call, link);
        on_reply(&call->pending, &(th_rpc_reply){.failure = message});
    }
}

static void close_source(th_source *source) {
    client *self = source->data;
    th_connection_close(&self->connection);
    free(self);
}

th_source *th_mcp_client_add(th_toolkit *toolkit, const th_server_config *config,
                             const char *home) {
    static const th_connection_events events = {on_listed, on_down, on_progress};
    static const th_source_ops ops = {.close = close_source};
    client *self = TH_NEW(client);
    TAILQ_INIT(&self->waiting);
    th_connection_init(&self->connection, &(th_transport_setup){toolkit->loop, config, home},
                       &events);
    th_source *source = self->source = th_source_add(toolkit, TH_SOURCE_MCP, config->source.name);
    source->options = &config->source.options;
    source->ops = &ops;
    source->data = self;
    if (!config->source.failure)
        source->origin = config->transport == TH_TRANSPORT_STDIO
                             ? th_strdup(config->command.items[0])
                             : th_url_origin(config->url);
    return source;
}

void th_mcp_client_connect(th_source *source) {
    client *self = source->data;
    const char *failure = self->connection.setup.config->source.failure;
    if (failure)
        th_source_fail(source, "MCP server \"%s\" is disabled: %s", source->name, failure);
    else
        th_connection_open(&self->connection);
}
