/* Serves the toolkit to one MCP client, over any transport. The client has a session of its own. */
#ifndef TH_MCP_SERVER_H
#define TH_MCP_SERVER_H

#include "toolkit/toolkit.h"

typedef struct th_mcp_server th_mcp_server;

typedef struct {
    void (*send)(void *data, const th_json *message);
    void *data;
} th_mcp_server_options;

th_mcp_server *th_mcp_server_new(th_toolkit *toolkit, const th_mcp_server_options *options);
/* Cancels its calls. */
void th_mcp_server_free(th_mcp_server *server);

/* Takes a message from the client, or with `cut`, the start of one that is too long. */
void th_mcp_server_receive(th_mcp_server *server, const char *text, size_t length, bool cut);
/* How many requests have not been answered yet. */
size_t th_mcp_server_load(const th_mcp_server *server);

#endif
