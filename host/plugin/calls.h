/* Calls to one plugin's functions, on the pool.
 *
 * They run in two lanes: one for tools that are neither concurrency_safe nor thread_safe, a call
 * at a time, and a wider one for the others. A call waits for its lane here, outside the pool, so
 * a slow plugin cannot take every thread. C cannot be interrupted: a call past its deadline is
 * answered but runs on, and while such calls fill a lane, those behind them fail at once. */
#ifndef TH_PLUGIN_CALLS_H
#define TH_PLUGIN_CALLS_H

#include "plugin/function.h"

typedef struct {
    size_t width, running, overdue;
    const char *last_started, *last_overdue; /* tool names */
    TAILQ_HEAD(, th_plugin_call) waiting;
} th_lane;

typedef struct {
    const char *plugin_name;
    th_json *settings;
    th_loop *loop;
    th_toolset *toolset; /* each call holds it, which keeps the plugin from being stopped */
    th_lane serial, parallel;
} th_runner;

void th_runner_init(th_runner *runner, th_loop *loop, th_toolset *toolset);

/* For a tool whose owner is a th_runner and whose data is a th_function. */
extern const th_tool_ops th_plugin_tool_ops;

#endif
