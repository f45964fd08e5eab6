#include "http/server.h"

#include "base/log.h"
#include "base/text.h"
#include "base/url.h"
#include "http/api.h"
#include "http/console.h"
#include "http/guard.h"
#include "http/listen.h"
#include "http/mcp.h"

#include <errno.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BODY = 16 << 20, MAX_HEADERS = 64 << 10, ACCEPT_PAUSE_MS = 500 };

struct th_http_server {
    th_host *host;
    struct evhttp *http;
    struct evhttp_bound_socket *socket; /* NULL while it drains */
    char *url;
    th_exchanges exchanges;
    th_mcp_http *mcp;
    th_json *due_times;
    bool needs_token; /* once it has, since a proxy may be bringing strangers to loopback */
    th_timer pause;
};

static void health(th_host *host, th_exchange *x) {
    (void)host;
    th_exchange_reply(x, HTTP_OK, th_json_literal("{\"status\": \"ok\"}"));
}

/* A "*" stands for one segment. */
static const struct {
    const char *method, *path;
    th_handler *handle;
} routes[] = {{"POST", "/api/chat", th_api_chat},
              {"GET", "/api/tools", th_api_tools},
              {"POST", "/api/tools/*", th_api_call},
              {"GET", "/api/sources", th_api_sources},
              {"GET", "/api/groups", th_api_groups},
              {"GET", "/api/skills", th_api_skills},
              {"GET", "/api/events", th_api_events},
              {"GET", "/metrics", th_api_metrics},
              {"GET", "/api/sessions/*", th_api_session},
              {"DELETE", "/api/sessions/*", th_api_delete_session},
              {"PUT", "/api/sessions/*/groups", th_api_set_groups},
              {"POST", "/api/sessions/*/resume", th_api_resume}};

static const char *method_of(const th_exchange *x) {
    static const struct {
        enum evhttp_cmd_type type;
        const char *name;
    } methods[] = {{EVHTTP_REQ_GET, "GET"},
                   {EVHTTP_REQ_HEAD, "GET"},
                   {EVHTTP_REQ_POST, "POST"},
                   {EVHTTP_REQ_PUT, "PUT"},
                   {EVHTTP_REQ_DELETE, "DELETE"}};
    for (size_t i = 0; i < TH_LENGTH(methods); i++)
        if (methods[i].type == evhttp_request_get_command(x->request))
            return methods[i].name;
    return "";
}

static bool matches(const char *pattern, const char *path, char **parameter) {
    size_t fixed = strcspn(pattern, "*");
    if (!pattern[fixed] || strncmp(pattern, path, fixed) != 0)
        return strcmp(pattern, path) == 0;
    size_t length = strcspn(path + fixed, "/");
    if (!length || strcmp(pattern + fixed + 1, path + fixed + length) != 0)
        return false;
    char *segment = th_strndup(path + fixed, length);
    th_replace(parameter, th_must(evhttp_uridecode(segment, false, &length)));
    free(segment);
    return strlen(*parameter) == length;
}

static void route(th_host *host, th_exchange *x, const char *path) {
    th_buf allowed = {0};
    for (size_t i = 0; i < TH_LENGTH(routes); i++) {
        if (!matches(routes[i].path, path, &x->parameter))
            continue;
        if (strcmp(routes[i].method, method_of(x)) == 0) {
            th_buf_free(&allowed);
            routes[i].handle(host, x);
            return;
        }
        th_buf_printf(&allowed, "%s%s", allowed.length ? ", " : "", routes[i].method);
    }
    if (allowed.length) {
        th_exchange_add_header(x, "Allow", allowed.text);
        th_exchange_fail(x, HTTP_BADMETHOD, "bad_method", "this route takes %s", allowed.text);
    } else {
        th_exchange_fail(x, HTTP_NOTFOUND, "no_such_route", "there is no route %.200s", path);
    }
    th_buf_free(&allowed);
}

static void serve_mcp(th_http_server *server, th_exchange *x) {
    const th_token_config *token = x->token;
    size_t requests = th_mcp_http_handle(server->mcp, x, method_of(x));
    if (requests > 1)
        th_guard_charge(&server->host->config->serve, server->due_times, token, requests - 1);
}

static void on_request(struct evhttp_request *request, void *data) {
    th_http_server *server = data;
    const th_serve_config *config = &server->host->config->serve;
    th_exchange *x = th_exchange_new(server->host->loop, &server->exchanges, request);
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
    server->needs_token |= th_serve_has_tokens(config);
    if (!server->socket) {
        th_exchange_add_header(x, "Connection", "close");
        th_exchange_fail(x, HTTP_SERVUNAVAIL, "draining", "the server is shutting down");
    } else if (th_text_is(path, "/healthz")) { /* probes come with any Host, and no token */
        health(server->host, x);
    } else if (server->needs_token && !th_serve_has_tokens(config)) {
        th_exchange_fail(x, HTTP_SERVUNAVAIL, "tokens_removed",
                         "every token has been removed from the config");
    } else if (th_guard_site(config, x) &&
               !(th_text_is(method_of(x), "GET") && th_console_serve(x, path)) &&
               th_guard_token(config, x) && th_guard_rate(config, server->due_times, x)) {
        if (th_text_is(path, "/mcp") || th_text_is(path, "/mcp/"))
            serve_mcp(server, x);
        else
            route(server->host, x, path);
    }
}

static void accept_again(void *data) {
    evconnlistener_enable(evhttp_bound_socket_get_listener(((th_http_server *)data)->socket));
}

/* With no descriptor left, the socket stays readable and the loop would spin. libevent gives this
 * callback no pointer of ours, but a loop's thread has only one server. */
static _Thread_local th_http_server *listening;

static void on_accept_failure(struct evconnlistener *listener, void *data) {
    (void)data;
    th_warn("cannot accept a connection: %s", strerror(errno));
    evconnlistener_disable(listener);
    th_timer_set(&listening->pause, ACCEPT_PAUSE_MS);
}

th_http_server *th_http_server_new(th_host *host, const char *address, char **error) {
    char *url = NULL;
    int fd = th_listen(address, !th_serve_has_tokens(&host->config->serve), &url, error);
    if (fd < 0)
        return NULL;
    th_http_server *server = TH_NEW(th_http_server);
    *server = (th_http_server){.host = host,
                               .http = th_must(evhttp_new(host->loop->events)),
                               .url = url,
                               .mcp = th_mcp_http_new(&host->gateway),
                               .due_times = th_json_object(),
                               .needs_token = th_serve_has_tokens(&host->config->serve)};
    TAILQ_INIT(&server->exchanges);
    host->toolkit->metrics = th_metrics_new();
    evhttp_set_gencb(server->http, on_request, server);
    evhttp_set_allowed_methods(server->http, UINT16_MAX);
    evhttp_set_default_content_type(server->http, NULL);
    evhttp_set_max_body_size(server->http, MAX_BODY);
    evhttp_set_max_headers_size(server->http, MAX_HEADERS);
    evhttp_set_timeout(server->http, TH_HTTP_IDLE_SECONDS);
    evhttp_set_flags(server->http, EVHTTP_SERVER_LINGERING_CLOSE);
    struct evconnlistener *listener = th_must(evconnlistener_new(
        host->loop->events, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd));
    server->socket = th_must(evhttp_bind_listener(server->http, listener));
    listening = server;
    th_timer_init(&server->pause, host->loop, accept_again, server);
    evconnlistener_set_error_cb(listener, on_accept_failure);
    return server;
}

const char *th_http_server_url(const th_http_server *server) { return server->url; }

void th_http_server_drain(th_http_server *server) {
    if (server->socket)
        evhttp_del_accept_socket(server->http, server->socket);
    server->socket = NULL;
    th_timer_stop(&server->pause);
    th_mcp_http_drain(server->mcp);
    for (th_exchange *x = TAILQ_FIRST(&server->exchanges), *next; x; x = next) {
        next = TAILQ_NEXT(x, link);
        if (x->is_endless && !x->answered) {
            x->abandon(x->state);
            th_exchange_end_stream(x);
        }
    }
}

void th_http_server_cut_off(th_http_server *server) {
    for (th_exchange *x = TAILQ_FIRST(&server->exchanges), *next; x; x = next) {
        next = TAILQ_NEXT(x, link);
        if (!x->answered && x->abandon) {
            x->abandon(x->state);
            th_exchange_fail(x, HTTP_SERVUNAVAIL, "draining",
                             "the server shut down before this was done");
        }
    }
}

bool th_http_server_is_idle(const th_http_server *server) {
    return TAILQ_EMPTY(&server->exchanges);
}

void th_http_server_free(th_http_server *server) {
    th_http_server_drain(server);
    evhttp_free(server->http);
    th_mcp_http_free(server->mcp);
    th_metrics_free(server->host->toolkit->metrics);
    server->host->toolkit->metrics = NULL;
    th_json_free(server->due_times);
    free(server->url);
    free(server);
}

bool th_http_server_is_working(const th_http_server *server) {
    const th_exchange *x;
    TAILQ_FOREACH (x, &server->exchanges, link)
        if (!x->answered)
            break;
    return x != NULL;
}
