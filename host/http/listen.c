#include "http/listen.h"

#include "base/error.h"
#include "base/url.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct addrinfo *resolve(const char *address, char **error) {
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    size_t brackets = *address == '[' && colon && colon[-1] == ']';
    char *host = colon && colon > address
                     ? th_strndup(address + brackets, (size_t)(colon - address) - 2 * brackets)
                     : NULL;
    struct addrinfo *found = NULL;
    int failure = 0;
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX)
        th_error_set(error, "cannot listen on \"%s\": it is not HOST:PORT, such as 127.0.0.1:8080",
                     address);
    else if ((failure = getaddrinfo(host && strcmp(host, "localhost") != 0 ? host : "127.0.0.1",
                                    port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found)))
        th_error_set(error, "cannot listen on %s: %s", address, gai_strerror(failure));
    free(host);
    return found;
}

static char *url_of(const struct sockaddr *address, socklen_t length) {
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo(address, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return th_sprintf(address->sa_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host,
                      port);
}

/* Accepted sockets inherit TCP_NODELAY, without which a reply in two pieces waits 40 ms. */
static int open_socket(const struct addrinfo *where, char **url, char **error) {
    int fd = socket(where->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;
    struct sockaddr_storage bound = {0};
    socklen_t length = sizeof bound;
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        bind(fd, where->ai_addr, where->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)&bound, &length) == 0) {
        th_replace(url, url_of((struct sockaddr *)&bound, length));
        return fd;
    }
    th_error_set(error,
                 "cannot listen on %s: %s" TH_HINT "choose another address with --listen HOST:PORT",
                 *url, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

int th_listen(const char *address, bool loopback_only, char **url, char **error) {
    struct addrinfo *where = resolve(address, error);
    if (!where)
        return -1;
    int fd = -1;
    *url = url_of(where->ai_addr, where->ai_addrlen);
    if (loopback_only && !th_url_is_loopback(*url))
        th_error_set(
            error,
            "%s is not a loopback address, and anyone who reached it could call every tool" TH_HINT
            "set auth_token under [serve]",
            address);
    else
        fd = open_socket(where, url, error);
    if (fd < 0)
        th_replace(url, NULL);
    freeaddrinfo(where);
    return fd;
}
