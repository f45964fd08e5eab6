/* The conversation with one MCP server: the handshake, its list of tools, and what it sends
 * unasked. It can be opened again after it has gone down. */
#ifndef TH_MCP_CONNECTION_H
#define TH_MCP_CONNECTION_H

#include "mcp/rpc.h"
#include "mcp/transport.h"

typedef enum { TH_CONNECTION_DOWN, TH_CONNECTION_OPENING, TH_CONNECTION_READY } th_connection_state;

typedef struct th_connection th_connection;

typedef struct {
    /* It is ready, or its tools have changed. Takes over the array of what the server listed. */
    void (*listed)(th_connection *connection, th_json *tools);
    /* `message` is a whole sentence. Requests that were waiting have been failed with it. */
    void (*down)(th_connection *connection, const char *message);
    /* For a request whose progress token is its id. */
    void (*progress)(th_rpc_pending *pending, const th_json *params);
} th_connection_events;

/* Lives inside its owner, who may read `state` and send requests through `rpc` while it is ready.
 * The failure in any reply is a whole sentence that names the server. */
struct th_connection {
    th_connection_state state;
    th_rpc rpc;

    th_transport_setup setup;
    const th_connection_events *events;
    th_list secrets;
    th_transport *transport;
    th_rpc_pending step; /* initialize, or a page of tools */
    th_timer deadline;
    th_json *tools;
    size_t pages, listed_bytes;
    bool list_again;
};

void th_connection_init(th_connection *connection, const th_transport_setup *setup,
                        const th_connection_events *events);
/* It must be down. `down` may be called before this returns. */
void th_connection_open(th_connection *connection);
/* Its owner's requests must have been forgotten. */
void th_connection_close(th_connection *connection);

/* A sentence about the server, with its secrets hidden. The caller frees it. */
TH_PRINTF(2, 3) char *th_connection_say(const th_connection *connection, const char *format, ...);
/* The same, for a reply that has no result. */
char *th_connection_explain(const th_connection *connection, const char *method,
                            const th_rpc_reply *reply);

#endif
