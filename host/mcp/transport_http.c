/* Streamable HTTP: each message is a POST, answered with JSON or with a stream of events. */
#include "mcp/transport.h"

#include "base/error.h"
#include "base/fetch.h"
#include "base/lines.h"
#include "base/sse.h"
#include "base/text.h"
#include "base/url.h"

#include <string.h>
#include <sys/queue.h>

enum {
    LINGER_MS = 1000, /* for a stream to end by itself, which keeps its connection reusable */
    NOTIFICATION_TIMEOUT_MS = 10000,
    MAX_REDIRECTS = 3,
    QUOTE_COLUMNS = 300
};

typedef struct exchange exchange;

typedef struct {
    th_transport base;
    th_loop *loop;
    th_fetcher *fetcher;
    char *url, *origin, *session;
    th_list headers; /* the operator's */
    TAILQ_HEAD(, exchange) exchanges;
    /* Requests on other connections could overtake notifications/initialized, so they wait. */
    exchange *barrier;
    bool closed;
    th_timer farewell;
} http_transport;

struct exchange {
    http_transport *transport;
    int64_t id; /* 0 unless it carries a request that is awaited */
    bool opens_session, too_big;
    int redirects;
    const char *method;
    char *session; /* that it was sent with */
    th_buf request, response;
    th_fetch *fetch; /* NULL while it waits behind the barrier */
    th_sse sse;
    th_timer deadline;
    TAILQ_ENTRY(exchange) link;
};

static void post(exchange *x);

static void destroy_exchange(http_transport *transport, exchange *x) {
    TAILQ_REMOVE(&transport->exchanges, x, link);
    if (x->fetch)
        th_fetch_cancel(x->fetch);
    th_timer_stop(&x->deadline);
    th_sse_free(&x->sse);
    th_buf_free(&x->request);
    th_buf_free(&x->response);
    free(x->session);
    free(x);
}

static void end_exchange(void *data) {
    exchange *x = data;
    http_transport *transport = x->transport;
    bool was_barrier = transport->barrier == x;
    destroy_exchange(transport, x);
    if (transport->closed && TAILQ_EMPTY(&transport->exchanges))
        th_timer_soon(&transport->farewell);
    if (!was_barrier)
        return;
    transport->barrier = NULL;
    TAILQ_FOREACH (x, &transport->exchanges, link)
        if (!x->fetch)
            post(x);
}

static void deliver(void *data, const char *type, const char *text, size_t length) {
    exchange *x = data;
    http_transport *transport = x->transport;
    if (!transport->closed && strcmp(type, "message") == 0)
        transport->base.events.received(transport->base.events.data, text, length);
}

static bool has_type(const exchange *x, const char *type) {
    return strcasestr(th_fetch_header(x->fetch, "Content-Type") ?: "", type) != NULL;
}

static bool on_bytes(void *data, const char *bytes, size_t length) {
    exchange *x = data;
    bool succeeded = th_fetch_status(x->fetch) / 100 == 2;
    if (succeeded && x->opens_session) {
        th_replace(&x->transport->session, th_strdup(th_fetch_header(x->fetch, "Mcp-Session-Id")));
        x->opens_session = false;
    }
    if (succeeded && has_type(x, "text/event-stream")) {
        x->too_big = !th_sse_feed(&x->sse, bytes, length);
    } else {
        th_buf_add(&x->response, bytes, length);
        x->too_big = x->response.length > TH_MAX_MESSAGE;
    }
    return !x->too_big;
}

/* Only within the server's own origin, since the headers hold its keys. */
static bool follow_redirect(exchange *x, long status) {
    const char *target = status == 307 || status == 308 ? th_fetch_redirect(x->fetch) : NULL;
    char *origin = target ? th_url_origin(target) : NULL;
    bool follow = th_text_is(origin, x->transport->origin) && x->redirects++ < MAX_REDIRECTS;
    free(origin);
    if (follow) {
        th_replace(&x->transport->url, th_strdup(target));
        th_buf_free(&x->response);
        post(x);
    }
    return follow;
}

static char *explain(const exchange *x, long status, const char *failure) {
    if (x->too_big)
        return th_strdup("sent a message over the limit of " TH_MAX_MESSAGE_TEXT);
    if (failure)
        return th_sprintf("%s at %s: %s", status ? "broke off its answer" : "cannot be reached",
                          x->transport->origin, failure);
    th_buf text = {0};
    th_buf_printf(&text,
                  status / 100 == 2 ? "ended its HTTP %ld response without an answer"
                                    : "answered HTTP %ld",
                  status);
    if (x->response.length) {
        th_buf_puts(&text, ": ");
        th_text_add_excerpt(&text, x->response.text, QUOTE_COLUMNS);
    }
    if (status == 401 || status == 403)
        th_buf_puts(&text, TH_HINT "check the key in its headers or URL");
    else if (status / 100 == 3)
        th_buf_puts(&text, TH_HINT
                    "only a 307 or 308 within the same origin is followed; give the final URL");
    else if (x->opens_session && (status == 404 || status == 405))
        th_buf_puts(&text,
                    TH_HINT "the URL must be a Streamable HTTP endpoint, which often ends in /mcp");
    return th_buf_take(&text);
}

static void on_done(void *data, const char *failure) {
    exchange *x = data;
    http_transport *transport = x->transport;
    const th_transport_events *events = &transport->base.events;
    long status = th_fetch_status(x->fetch);
    if (!failure && follow_redirect(x, status))
        return;

    bool expired = status == 404 && x->session;
    if (!failure && status / 100 == 2 && x->response.length)
        deliver(x, "message", x->response.text, x->response.length);
    if (expired && x->id && th_text_is(x->session, transport->session))
        events->expired(events->data);
    if (x->id) {
        char *explanation = explain(x, status, failure);
        events->unanswered(events->data, x->id, explanation, expired);
        free(explanation);
    }
    x->fetch = NULL;
    end_exchange(x);
}

static void post(exchange *x) {
    const http_transport *transport = x->transport;
    th_list headers = {0};
    th_list_add(&headers, th_strdup("Content-Type: application/json"));
    th_list_add(&headers, th_strdup("Accept: application/json, text/event-stream"));
    if (x->session)
        th_list_add(&headers, th_sprintf("Mcp-Session-Id: %s", x->session));
    if (transport->base.revision && !x->opens_session)
        th_list_add(&headers, th_sprintf("MCP-Protocol-Version: %s",
                                         th_revision_name(transport->base.revision)));
    TH_EACH (const char, header, &transport->headers)
        th_list_add(&headers, th_strdup(header));
    th_fetch_options options = {x->method,         transport->url, &headers, x->request.text,
                                x->request.length, on_bytes,       on_done,  x};
    x->fetch = th_fetch_start(transport->fetcher, &options);
    th_list_free_all(&headers);
}

static exchange *add_exchange(http_transport *transport, const char *method) {
    exchange *x = TH_NEW(exchange);
    x->transport = transport;
    x->method = method;
    x->session = th_strdup(transport->session);
    x->sse = (th_sse){.event = deliver, .data = x, .limit = TH_MAX_MESSAGE};
    th_timer_init(&x->deadline, transport->loop, end_exchange, x);
    TAILQ_INSERT_TAIL(&transport->exchanges, x, link);
    return x;
}

static void send_message(th_transport *base, const th_json *message) {
    http_transport *transport = (http_transport *)base;
    const char *method = th_json_get_text(message, "method");
    bool opens_session = th_text_is(method, "initialize");
    if (opens_session)
        th_replace(&transport->session, NULL);
    exchange *x = add_exchange(transport, "POST");
    x->opens_session = opens_session;
    th_json_write(&x->request, message);
    if (!method || !th_json_to_int64(th_json_get(message, "id"), &x->id))
        th_timer_set(&x->deadline, NOTIFICATION_TIMEOUT_MS);
    if (transport->barrier)
        return;
    post(x);
    if (th_text_is(method, "notifications/initialized"))
        transport->barrier = x;
}

static void settled(th_transport *base, int64_t id) {
    exchange *x;
    TAILQ_FOREACH (x, &((http_transport *)base)->exchanges, link) {
        if (x->id == id) {
            x->id = 0;
            th_timer_set(&x->deadline, LINGER_MS);
            return;
        }
    }
}

static void destroy(void *data) {
    http_transport *transport = data;
    for (exchange *x = TAILQ_FIRST(&transport->exchanges), *next; x; x = next) {
        next = TAILQ_NEXT(x, link);
        destroy_exchange(transport, x);
    }
    th_timer_stop(&transport->farewell);
    th_fetcher_free(transport->fetcher);
    transport->loop->holds--;
    th_list_free_all(&transport->headers);
    free(transport->url);
    free(transport->origin);
    free(transport->session);
    free(transport);
}

/* Cancellations on their way, and the DELETE that ends the session, get a moment to arrive. */
static void close_transport(th_transport *base) {
    http_transport *transport = (http_transport *)base;
    transport->closed = true;
    transport->loop->holds++;
    exchange *x;
    TAILQ_FOREACH (x, &transport->exchanges, link)
        x->id = 0;
    if (transport->session)
        post(add_exchange(transport, "DELETE"));
    th_timer_set(&transport->farewell, TAILQ_EMPTY(&transport->exchanges) ? 0 : LINGER_MS);
}

th_transport *th_http_transport_open(const th_transport_setup *setup,
                                     const th_transport_events *events, char **error) {
    static const th_transport_ops ops = {
        .send = send_message, .settled = settled, .close = close_transport};
    const th_server_config *config = setup->config;
    th_list headers = {0};
    char *origin = th_url_origin(config->url);
    if (!origin)
        th_error_set(error,
                     "has a URL that is malformed, or does not start with http:// or https://");
    if (!origin || !th_fetch_add_headers(&headers, config->headers, error)) {
        th_list_free_all(&headers);
        free(origin);
        return NULL;
    }
    http_transport *transport = TH_NEW(http_transport);
    *transport = (http_transport){.base = {.ops = &ops, .events = *events},
                                  .loop = setup->loop,
                                  .fetcher = th_fetcher_new(setup->loop),
                                  .url = th_url_with_query(config->url, config->query),
                                  .origin = origin};
    TAILQ_INIT(&transport->exchanges);
    th_timer_init(&transport->farewell, setup->loop, destroy, transport);
    transport->headers = headers;
    return &transport->base;
}
