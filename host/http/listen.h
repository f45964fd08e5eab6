/* The listening socket. */
#ifndef TH_HTTP_LISTEN_H
#define TH_HTTP_LISTEN_H

#include <stdbool.h>

/* Returns -1 on failure, or a socket that does not block and its URL, which the caller frees. */
int th_listen(const char *address, bool loopback_only, char **url, char **error);

#endif
