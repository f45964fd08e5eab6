#include "http/exchange.h"

#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"
#include "base/utf8.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    WATCH_DELAY_MS = 20,   /* most are answered sooner, and never pay for being watched */
    KEEP_ALIVE_MS = 15000, /* proxies close a stream that is silent for long */
    MAX_BACKLOG = TH_MAX_MESSAGE
};

static struct bufferevent *channel_of(const th_exchange *x) {
    return evhttp_connection_get_bufferevent(x->connection);
}

static void stop_watching(th_exchange *x) {
    th_timer_stop(&x->timer);
    event_del(&x->leaving);
}

static void destroy(th_exchange *x) {
    evhttp_connection_set_closecb(x->connection, NULL, NULL);
    stop_watching(x);
    TAILQ_REMOVE(x->list, x, link);
    evhttp_clear_headers(&x->query);
    th_json_free(x->body);
    free(x->parameter);
    free(x->session_id);
    free(x);
}

static void on_sent(struct evhttp_request *request, void *x) {
    (void)request;
    destroy(x);
}

static void on_closed(struct evhttp_connection *connection, void *data) {
    (void)connection;
    th_exchange *x = data;
    if (!x->answered && x->abandon)
        x->abandon(x->state);
    /* libevent has handed an unanswered request over to us, unless we closed the connection. */
    if (!x->answered && !evhttp_request_get_connection(x->request))
        evhttp_request_free(x->request);
    destroy(x);
}

/* Abandons it and closes its connection. */
static void drop(th_exchange *x) { evhttp_connection_free(x->connection); }

/* libevent does not read while a request is being handled, so it misses a client that leaves. */
static void on_readable(evutil_socket_t fd, short what, void *x) {
    (void)what;
    ssize_t got = recv(fd, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        event_add(&((th_exchange *)x)->leaving, NULL);
    else if (got <= 0)
        drop(x);
}

static void send_chunk(th_exchange *x, const char *bytes, size_t length) {
    struct evbuffer *out = evhttp_request_get_output_buffer(x->request);
    evbuffer_add(out, bytes, length);
    evhttp_send_reply_chunk(x->request, out);
}

void th_exchange_keep_alive(th_exchange *x) { send_chunk(x, ":\n\n", 3); }

static void on_timer(void *data) {
    th_exchange *x = data;
    if (x->dropped) {
        drop(x);
        return;
    }
    if (x->streaming && event_pending(&x->leaving, EV_READ, NULL))
        th_exchange_keep_alive(x);
    bufferevent_set_timeouts(channel_of(x), NULL, &(struct timeval){TH_HTTP_IDLE_SECONDS, 0});
    event_add(&x->leaving, NULL);
    th_timer_set(&x->timer, KEEP_ALIVE_MS);
}

th_exchange *th_exchange_new(th_loop *loop, th_exchanges *list, struct evhttp_request *request) {
    th_exchange *x = TH_NEW(th_exchange);
    *x = (th_exchange){.request = request,
                       .loop = loop,
                       .list = list,
                       .connection = evhttp_request_get_connection(request)};
    TAILQ_INSERT_TAIL(list, x, link);
    x->bad_query =
        evhttp_parse_query_str(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request)) ?: "",
                               &x->query) != 0;
    evhttp_connection_set_closecb(x->connection, on_closed, x);
    evhttp_request_set_on_complete_cb(request, on_sent, x);
    event_assign(&x->leaving, loop->events, bufferevent_getfd(channel_of(x)), EV_READ, on_readable,
                 x);
    th_timer_init(&x->timer, loop, on_timer, x);
    th_timer_set(&x->timer, WATCH_DELAY_MS);
    return x;
}

const char *th_exchange_header(const th_exchange *x, const char *name) {
    return evhttp_find_header(evhttp_request_get_input_headers(x->request), name);
}

const char *th_exchange_query(const th_exchange *x, const char *name) {
    return evhttp_find_header(&x->query, name);
}

bool th_exchange_accepts(const th_exchange *x, const char *type) {
    return strcasestr(th_exchange_header(x, "Accept") ?: "", type) != NULL;
}

const char *th_exchange_bytes(th_exchange *x, size_t *length) {
    struct evbuffer *input = evhttp_request_get_input_buffer(x->request);
    *length = evbuffer_get_length(input);
    evbuffer_add(input, "", 1);
    return th_must(evbuffer_pullup(input, -1));
}

bool th_exchange_read_json(th_exchange *x, size_t most_depth) {
    size_t length = 0;
    const char *text = th_exchange_bytes(x, &length);
    size_t mark = th_text_starts(text, "\uFEFF") ? 3 : 0, valid = th_utf8_span(text, length);
    char *error = NULL;
    x->body = length ? th_json_parse(text + mark, length - mark, TH_JSON_STRICT, &error)
                     : th_json_object();
    if (valid < length || strlen(text) < length)
        th_exchange_fail(x, HTTP_BADREQUEST, "not_utf8",
                         "the body is not UTF-8 text; in PowerShell, add -ContentType "
                         "'application/json; charset=utf-8'");
    else if (!th_json_is_object(x->body))
        th_exchange_fail(x, HTTP_BADREQUEST, "bad_json", "the body must be a JSON object%s%s",
                         error ? ", but has " : "", error ?: "");
    else if (th_json_depth(x->body) > most_depth)
        th_exchange_fail(x, HTTP_BADREQUEST, "bad_json",
                         "the body is nested deeper than %zu levels", most_depth);
    free(error);
    return !x->answered;
}

void th_exchange_add_header(th_exchange *x, const char *name, const char *value) {
    evhttp_add_header(evhttp_request_get_output_headers(x->request), name, value);
}

static void mark_answered(th_exchange *x) {
    x->answered = true;
    stop_watching(x);
    const struct timeval idle = {TH_HTTP_IDLE_SECONDS, 0};
    bufferevent_set_timeouts(channel_of(x), &idle, &idle);
}

void th_exchange_send(th_exchange *x, int status, const char *type, const char *bytes,
                      size_t length) {
    mark_answered(x);
    if (type) {
        th_exchange_add_header(x, "Content-Type", type);
        th_exchange_add_header(x, "X-Content-Type-Options", "nosniff");
    }
    /* libevent 2.1 would send the body of a HEAD too. */
    if (type && evhttp_request_get_command(x->request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(x->request), bytes, length);
    evhttp_send_reply(x->request, status, NULL, NULL);
}

void th_exchange_reply(th_exchange *x, int status, th_json *body) {
    th_buf text = {0};
    th_json_write(&text, body);
    th_buf_putc(&text, '\n');
    th_exchange_send(x, status, "application/json; charset=utf-8", text.text, text.length);
    th_buf_free(&text);
    th_json_free(body);
}

void th_exchange_fail(th_exchange *x, int status, const char *code, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *message = th_vsprintf(format, values);
    va_end(values);
    th_json *body = th_json_object(), *error = th_json_add(body, "error", th_json_object());
    th_json_add_text(error, "code", code);
    th_json_add_text(error, "message", message);
    th_json_add_text(body, "sessionId", x->session_id);
    free(message);
    if (!x->streaming) {
        th_exchange_reply(x, status, body);
        return;
    }
    th_exchange_event(x, "error", body);
    th_exchange_end_stream(x);
    th_json_free(body);
}

size_t th_exchange_backlog(const th_exchange *x) {
    return evbuffer_get_length(bufferevent_get_output(channel_of(x)));
}

void th_exchange_begin_stream(th_exchange *x) {
    if (x->streaming)
        return;
    x->streaming = true;
    th_exchange_add_header(x, "Content-Type", "text/event-stream; charset=utf-8");
    th_exchange_add_header(x, "Cache-Control", "no-cache");
    th_exchange_add_header(x, "X-Accel-Buffering", "no");
    evhttp_send_reply_start(x->request, HTTP_OK, NULL);
}

void th_exchange_event(th_exchange *x, const char *type, const th_json *data) {
    th_exchange_begin_stream(x);
    if (x->dropped || th_exchange_backlog(x) > MAX_BACKLOG) {
        if (!x->dropped)
            th_warn("a client is dropped, because its unread events are over the limit of 64 MiB");
        x->dropped = true;
        th_timer_soon(&x->timer);
        return;
    }
    th_buf text = {0};
    th_buf_printf(&text, "event: %s\ndata: ", type);
    th_json_write(&text, data);
    th_buf_puts(&text, "\n\n");
    send_chunk(x, text.text, text.length);
    th_buf_free(&text);
}

void th_exchange_end_stream(th_exchange *x) {
    mark_answered(x);
    evhttp_send_reply_end(x->request);
}

void th_exchange_pass_trace(const th_exchange *x, th_json *owner, const char *key) {
    const char *parent = th_exchange_header(x, "traceparent"),
               *state = th_exchange_header(x, "tracestate");
    if (!parent || !th_json_is_object(owner) || th_json_get(th_json_get(owner, key), "traceparent"))
        return;
    th_json *meta =
        th_json_if_object(th_json_get(owner, key)) ?: th_json_set(owner, key, th_json_object());
    th_json_add_text(meta, "traceparent", parent);
    if (state)
        th_json_set(meta, "tracestate", th_json_string(state));
}
