/* The host's side of a th_call: the services, and the memory that lasts until the call ends. */
#ifndef TH_PLUGIN_CONTEXT_H
#define TH_PLUGIN_CONTEXT_H

#include "base/json.h"
#include "toolkit/invoke.h"

#include <pthread.h>
#include <stdatomic.h>
#include <toolhost/plugin.h>

typedef struct th_context {
    th_call call;
    const char *plugin_name;
    const th_json *settings;
    const char *given[TH_MAX_PARAMS];
    size_t given_count;
    /* Called on the plugin's thread. NULL if nobody wants progress. */
    void (*progress)(struct th_context *context, const th_progress_report *report);
    void (*stream)(struct th_context *context, const char *text);
    /* What the plugin may know of its caller, copied before it runs: see facts.h. May be NULL. */
    th_json *facts;

    pthread_mutex_t lock; /* guards the next field */
    th_json *changes;     /* to its state: keys to strings, or to null; NULL for none */
    atomic_bool cancelled;
    _Atomic(char *) failure;
    _Atomic(struct th_block *) blocks;
} th_context;

/* `context` is zeroed. The name and the settings must outlive it. */
void th_context_init(th_context *context, const char *plugin_name, const th_json *settings);
/* A copy that lives as long as the context. */
const char *th_context_keep(th_context *context, const char *text);
void th_context_clear(th_context *context);

#endif
