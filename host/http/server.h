/* The HTTP server: it listens, checks who is asking, and routes. */
#ifndef TH_HTTP_SERVER_H
#define TH_HTTP_SERVER_H

#include "runtime/host.h"

typedef struct th_http_server th_http_server;

/* `address` is HOST:PORT, or a port alone, and port 0 is any that is free. Returns NULL on failure.
 */
th_http_server *th_http_server_new(th_host *host, const char *address, char **error);
/* Such as "http://127.0.0.1:8080". */
const char *th_http_server_url(const th_http_server *server);
/* Takes no more requests, and goes on with those that it has. */
void th_http_server_drain(th_http_server *server);
/* Cancels those, and tells their clients. */
void th_http_server_cut_off(th_http_server *server);
/* Whether a request has no answer yet; and whether every answer has left too. */
bool th_http_server_is_working(const th_http_server *server);
bool th_http_server_is_idle(const th_http_server *server);
/* Cancels what is still under way. */
void th_http_server_free(th_http_server *server);

#endif
