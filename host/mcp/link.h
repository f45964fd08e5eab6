/* A connection that is kept up, and the calls that go over it.
 *
 * A call that may have run is sent again only if its tool is read-only or idempotent, and then
 * only once. */
#ifndef TH_MCP_LINK_H
#define TH_MCP_LINK_H

#include "mcp/connection.h"
#include "toolkit/invoke.h"

typedef struct th_link th_link;
typedef struct th_remote th_remote;

typedef struct {
    /* Any may be NULL. The first comes when it is ready, and when its lists change. */
    void (*listed)(void *data);
    void (*down)(void *data, const char *message);
    void (*updated)(void *data, const char *uri);
    void *data;
} th_link_events;

struct th_link {
    th_connection connection;
    th_link_events events;
    bool stays_up; /* for the owner to set: whether it is opened again with no call to ask for it */
    unsigned failures;
    char *failure;
    int64_t failed_ms, ready_ms, used_ms;

    /* Until when the server may still be at work on calls that were given up, and whose those are.
     */
    int64_t haunted_until_ms;
    uint64_t haunted_by;
    th_timer retry;
    TAILQ_HEAD(, th_remote) calls;
};

th_link *th_link_new(const th_transport_setup *setup, th_visit *visit,
                     const th_link_events *events);
void th_link_open(th_link *link);
/* No invocation may be under way on it. */
void th_link_free(th_link *link);

/* A request of an invocation's. If its server asks a question in the old way, it is parked while
 * the caller finds the answer: it stays open, with no invocation. */
struct th_remote {
    th_rpc_pending pending;
    th_link *link;
    th_invocation *invocation;
    const char *method;
    uint64_t asker;             /* stands for the caller's session; 0 if there is none */
    th_json *responses, *state; /* for the next round, from revision 2026-07-28 on */
    unsigned sends, rounds;
    bool is_waiting, was_repeated;

    th_list questions; /* th_rpc_request */
    char *ticket;
    th_json *early_result;
    th_timer timer;
    TAILQ_ENTRY(th_remote) in_link;
};

/* For a tool's `start` and `cancel`. Unless it calls a tool, the arguments are the `params`. */
void th_remote_start(th_link *link, th_invocation *invocation, const char *method);
void th_remote_cancel(th_invocation *invocation);

/* ---- Between its own files ---- */

void th_remote_send(th_remote *call);
/* Takes over `result`. */
void th_remote_end(th_remote *call, th_outcome outcome, th_json *result);
void th_remote_fail(th_remote *call, const char *message);
void th_remote_free(th_remote *call);
/* Sends the call, or has it wait for the link, which is opened soon if it is down. */
void th_link_dispatch(th_remote *call);

/* A result that asks for input; takes it over. */
void th_question_in_result(th_remote *call, th_json *result);
/* A request that does. `call` is NULL if it is not known whose it is. */
void th_question_in_request(th_remote *call, th_rpc_request *request);
/* Takes the answers of an invocation that is being resumed. Returns true if that has dealt with it.
 */
bool th_question_resume(th_link *link, th_invocation *invocation, th_json **responses,
                        th_json **state);
void th_question_drop_all(th_remote *call);

#endif
