#include "http/guard.h"

#include "base/digest.h"
#include "base/text.h"
#include "base/url.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { UNAUTHORIZED = 401, FORBIDDEN = 403 };

/* With a token, a page that has been pointed here by DNS still cannot get in. */
static bool allows_host(const th_serve_config *config, const char *host) {
    const char *port = strrchr(host, ':');
    char *name =
        th_strndup(host, port && !strchr(port, ']') ? (size_t)(port - host) : strlen(host));
    char *url = th_sprintf("http://%s/", name);
    bool allowed = (!strpbrk(host, "@/#?") && th_url_is_loopback(url)) ||
                   th_text_matches_any(&config->allowed_hosts, name) ||
                   th_text_matches_any(&config->allowed_hosts, host) ||
                   (config->auth_token && !config->allowed_hosts.count);
    free(name);
    free(url);
    return allowed;
}

static bool is_own_origin(const char *origin, const char *host) {
    const char *authority = strstr(origin, "://");
    return authority && strcasecmp(authority + strlen("://"), host) == 0;
}

bool th_guard_site(const th_serve_config *config, th_exchange *x) {
    const char *host = th_exchange_header(x, "Host") ?: "",
               *origin = th_exchange_header(x, "Origin");
    if (!allows_host(config, host)) {
        th_exchange_fail(x, FORBIDDEN, "bad_host",
                         "the host \"%.200s\" is not among allowed_hosts under [serve]", host);
        return false;
    }
    if (!origin || is_own_origin(origin, host))
        return true;
    if (!th_text_matches_any(&config->allowed_origins, origin)) {
        th_exchange_fail(x, FORBIDDEN, "bad_origin",
                         "the origin \"%.200s\" is not among allowed_origins under [serve]",
                         origin);
        return false;
    }
    th_exchange_add_header(x, "Access-Control-Allow-Origin", origin);
    th_exchange_add_header(x, "Vary", "Origin");
    if (evhttp_request_get_command(x->request) != EVHTTP_REQ_OPTIONS)
        return true;
    th_exchange_add_header(x, "Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
    th_exchange_add_header(x, "Access-Control-Allow-Headers",
                           th_exchange_header(x, "Access-Control-Request-Headers")
                               ?: "Authorization");
    th_exchange_send(x, HTTP_NOCONTENT, NULL, NULL, 0);
    return false;
}

bool th_guard_token(const th_serve_config *config, th_exchange *x) {
    const char *given = th_exchange_header(x, "Authorization") ?: "";
    bool is_bearer = strncasecmp(given, "Bearer ", strlen("Bearer ")) == 0;
    if (!config->auth_token ||
        (is_bearer && th_same_secret(given + strlen("Bearer "), config->auth_token)))
        return true;
    th_exchange_add_header(x, "WWW-Authenticate", "Bearer");
    th_exchange_fail(x, UNAUTHORIZED, "unauthorized",
                     is_bearer ? "the token is wrong"
                               : "this needs the header Authorization: Bearer TOKEN");
    return false;
}
