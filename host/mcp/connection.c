#include "mcp/connection.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"
#include "config/secrets.h"

#include <string.h>

enum { MAX_PAGES = 1000, QUOTE_COLUMNS = 200 };

static void list_tools(th_connection *connection);

char *th_connection_say(const th_connection *connection, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = th_vsprintf(format, values);
    va_end(values);
    th_secrets_hide(&connection->secrets, &text);
    th_replace(&text,
               th_sprintf("MCP server \"%s\" %s", connection->setup.config->source.name, text));
    return text;
}

char *th_connection_explain(const th_connection *connection, const char *method,
                            const th_rpc_reply *reply) {
    if (reply->failure)
        return th_strdup(reply->failure);
    const th_json *data = th_json_get(reply->error, "data");
    char *more = data && !th_json_is_null(data) ? th_json_print(data) : NULL;
    char *text = th_connection_say(connection, "refused %s: %s (error %s)%s%s", method,
                                   th_json_get_text(reply->error, "message") ?: th_json_text(reply->error) ?: "no reason given",
                                   th_json_token(th_json_get(reply->error, "code")) ?: "without a code",
                                   more ? "\n  " : "", more ?: "");
    free(more);
    return text;
}

static void stop_listing(th_connection *connection) {
    th_timer_stop(&connection->deadline);
    th_rpc_forget(&connection->rpc, &connection->step);
    th_json_free(connection->tools);
    connection->tools = NULL;
}

static void disconnect(th_connection *connection) {
    stop_listing(connection);
    connection->state = TH_CONNECTION_DOWN;
    if (connection->transport)
        connection->transport->ops->close(connection->transport);
    connection->transport = NULL;
}

/* Takes over `message`, as does the next function. */
static void go_down(th_connection *connection, char *message) {
    disconnect(connection);
    th_rpc_fail_all(&connection->rpc, message);
    if (connection->state == TH_CONNECTION_DOWN)
        connection->events->down(connection, message);
    free(message);
}

/* A server that is in use keeps its calls and its old list, if a new list cannot be had. */
static void fail_step(th_connection *connection, char *message) {
    if (connection->state != TH_CONNECTION_READY) {
        go_down(connection, message);
        return;
    }
    th_warn("%s", message);
    stop_listing(connection);
    free(message);
}

static int64_t init_timeout_ms(const th_connection *connection) {
    return connection->setup.config->source.init_timeout_ms ?: TH_DEFAULT_INIT_TIMEOUT_MS;
}

static void on_deadline(void *data) {
    th_connection *connection = data;
    th_transport *transport = connection->transport;
    char *detail = transport->ops->detail ? transport->ops->detail(transport) : NULL;
    fail_step(connection,
              th_connection_say(connection,
                                "did not %s within %s%s" TH_HINT
                                "if it is only slow, raise its init_timeout",
                                connection->tools ? "list its tools" : "answer",
                                th_duration_text(init_timeout_ms(connection)).text, detail ?: ""));
    free(detail);
}

static void finish_listing(th_connection *connection) {
    th_json *tools = connection->tools;
    connection->tools = NULL;
    th_timer_stop(&connection->deadline);
    connection->state = TH_CONNECTION_READY;
    if (connection->list_again)
        list_tools(connection);
    connection->events->listed(connection, tools);
}

static void on_page(th_rpc_pending *pending, th_rpc_reply *reply);

static void request_page(th_connection *connection, const char *cursor) {
    th_json *params = th_json_object();
    if (cursor)
        th_json_add_text(params, "cursor", cursor);
    connection->step.replied = on_page;
    th_rpc_call(&connection->rpc, &connection->step, "tools/list", params);
}

static void on_page(th_rpc_pending *pending, th_rpc_reply *reply) {
    th_connection *connection = TH_OWNER(pending, th_connection, step);
    int64_t code = 0;
    th_json *page = th_json_get(reply->result, "tools");
    const char *cursor = th_json_get_text(reply->result, "nextCursor");
    for (th_json *tool; th_json_is_array(page) && (tool = th_json_first(page));)
        th_json_push(connection->tools, th_json_detach(page, tool));

    /* Some servers with tools do not declare them, so each is asked, and may say that it has none.
     */
    bool has_none =
        th_json_to_int64(th_json_get(reply->error, "code"), &code) && code == TH_RPC_NO_SUCH_METHOD;
    if (!reply->result && !has_none)
        fail_step(connection, th_connection_explain(connection, "tools/list", reply));
    else if (reply->result && !th_json_is_array(page))
        fail_step(connection,
                  th_connection_say(connection, "answered tools/list without a \"tools\" array"));
    else if (!cursor || !*cursor)
        finish_listing(connection);
    else if (++connection->pages == MAX_PAGES || connection->listed_bytes > TH_MAX_MESSAGE)
        fail_step(connection,
                  th_connection_say(connection,
                                    "has a tool list of more than %d pages or " TH_MAX_MESSAGE_TEXT,
                                    MAX_PAGES));
    else
        request_page(connection, cursor);
}

static void list_tools(th_connection *connection) {
    if (connection->state == TH_CONNECTION_READY)
        th_timer_set(&connection->deadline, init_timeout_ms(connection));
    connection->tools = th_json_array();
    connection->pages = connection->listed_bytes = 0;
    connection->list_again = false;
    request_page(connection, NULL);
}

static void on_initialized(th_rpc_pending *pending, th_rpc_reply *reply) {
    th_connection *connection = TH_OWNER(pending, th_connection, step);
    const char *version = th_json_get_text(reply->result, "protocolVersion");
    if (!reply->result) {
        go_down(connection, th_connection_explain(connection, "initialize", reply));
    } else if (!th_revision_named(version)) {
        go_down(connection,
                th_connection_say(connection,
                                  "speaks revision %.40s of MCP, and this host knows %s to %s",
                                  version ?: "(none)", th_revision_name(TH_MCP_2024_11_05),
                                  th_revision_name(TH_MCP_LATEST)));
    } else {
        connection->transport->revision = th_revision_named(version);
        th_rpc_notify(&connection->rpc, "notifications/initialized", NULL);
        list_tools(connection);
    }
}

static void shake_hands(void *data) {
    th_connection *connection = data;
    stop_listing(connection);
    connection->state = TH_CONNECTION_OPENING;
    th_timer_set(&connection->deadline, init_timeout_ms(connection));
    connection->step.replied = on_initialized;
    th_rpc_call(&connection->rpc, &connection->step, "initialize",
                th_mcp_greeting(TH_MCP_LATEST, "clientInfo", "toolhost", "{}"));
}

/* A session that expires before it has even been listed fails instead, or this could go on forever.
 */
static void on_expired(void *data) {
    if (((th_connection *)data)->state == TH_CONNECTION_READY)
        shake_hands(data);
}

static void on_received(void *data, const char *text, size_t length) {
    th_connection *connection = data;
    connection->listed_bytes += connection->tools ? length : 0;
    th_rpc_receive(&connection->rpc, text, length);
}

static void on_unanswered(void *data, int64_t id, const char *failure, bool never_ran) {
    th_connection *connection = data;
    char *message = th_connection_say(connection, "%s", failure);
    th_rpc_pending *pending = th_rpc_find(&connection->rpc, id);
    if (pending)
        th_rpc_fail(&connection->rpc, pending, message, never_ran);
    else if (!id)
        th_rpc_fail_all(&connection->rpc, message);
    free(message);
}

static void on_lost(void *data, const char *failure, const char *detail) {
    th_connection *connection = data;
    bool awaited = !TAILQ_EMPTY(&connection->rpc.pending);
    go_down(connection, th_connection_say(connection, "%s%s%s", failure,
                                          awaited ? " before it answered" : "", detail));
}

static void on_log(void *data, const char *text) {
    char *line = th_connection_say(data, "says: %s", text);
    th_debug("%s", line);
    free(line);
}

static th_connection *connection_of(th_rpc *rpc) { return TH_OWNER(rpc, th_connection, rpc); }

static void send_message(th_rpc *rpc, const th_json *message) {
    th_transport *transport = connection_of(rpc)->transport;
    if (transport)
        transport->ops->send(transport, message);
}

static void settled(th_rpc *rpc, int64_t id) {
    th_transport *transport = connection_of(rpc)->transport;
    if (transport && transport->ops->settled)
        transport->ops->settled(transport, id);
}

/* A banner is harmless. An answer that cannot be read would leave its call waiting. */
static void on_noise(th_rpc *rpc, const char *text, const char *fault) {
    if (fault && th_text_starts(text, "{\"") && strstr(text, "\"jsonrpc\"") &&
        !strstr(text, "\"method\"")) {
        char *failure = th_sprintf("sent an answer that is not JSON: %s", fault);
        on_unanswered(connection_of(rpc), 0, failure, false);
        free(failure);
        return;
    }
    char *line =
        th_connection_say(connection_of(rpc), "wrote something that is not JSON-RPC: %s", text);
    th_replace(&line, th_text_excerpt(line, QUOTE_COLUMNS));
    th_log_at(TH_LEVEL_INFO, "%s", line);
    free(line);
}

static void on_progress(th_connection *connection, const th_json *params) {
    int64_t id = 0;
    th_json_to_int64(th_json_get(params, "progressToken"), &id);
    th_rpc_pending *pending = th_rpc_find(&connection->rpc, id);
    if (pending && pending != &connection->step)
        connection->events->progress(pending, params);
}

static void on_list_changed(th_connection *connection) {
    connection->list_again = true;
    if (connection->state == TH_CONNECTION_READY && !connection->tools)
        list_tools(connection);
}

static void handle(th_rpc *rpc, th_rpc_request *request) {
    if (strcmp(request->method, "ping") == 0) {
        th_rpc_answer(request, th_json_object());
        return;
    }
    if (strcmp(request->method, "notifications/progress") == 0)
        on_progress(connection_of(rpc), request->params);
    else if (strcmp(request->method, "notifications/tools/list_changed") == 0)
        on_list_changed(connection_of(rpc));
    th_rpc_refuse(request, TH_RPC_NO_SUCH_METHOD, "this client does not support %s",
                  request->method);
}

void th_connection_init(th_connection *connection, const th_transport_setup *setup,
                        const th_connection_events *events) {
    static const th_rpc_ops ops = {send_message, handle, on_noise, settled};
    *connection = (th_connection){.setup = *setup, .events = events};
    th_rpc_init(&connection->rpc, &ops);
    th_timer_init(&connection->deadline, setup->loop, on_deadline, connection);
    th_secrets_collect(setup->config, &connection->secrets);
}

void th_connection_open(th_connection *connection) {
    th_transport_events events = {on_received, on_unanswered, on_expired,
                                  on_lost,     on_log,        connection};
    char *error = NULL;
    connection->transport = connection->setup.config->transport == TH_TRANSPORT_STDIO
                                ? th_stdio_transport_open(&connection->setup, &events, &error)
                                : th_http_transport_open(&connection->setup, &events, &error);
    if (connection->transport)
        shake_hands(connection);
    else
        go_down(connection, th_connection_say(connection, "%s", error));
    free(error);
}

void th_connection_close(th_connection *connection) {
    disconnect(connection);
    th_list_free_all(&connection->secrets);
}
