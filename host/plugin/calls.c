#include "plugin/calls.h"

#include "base/pool.h"
#include "plugin/facts.h"

enum { PARALLEL_WIDTH = 32, MAX_PENDING_REPORTS = 256 };

typedef enum { PREPARED, WAITING, RUNNING, OVERDUE } call_state;

typedef struct th_plugin_call {
    th_job job;
    th_runner *runner;
    th_pool *pool; /* which, unlike the loop, stays for a call that is abandoned at exit */
    th_lane *lane;
    th_function *function;
    th_invocation *invocation; /* NULL once nobody waits for the answer */
    call_state state;
    th_timer deadline; /* stands in for the invocation's, after that has been cancelled */
    atomic_size_t pending_reports;
    th_context context;
    th_frame frame;
    th_json *result;
    TAILQ_ENTRY(th_plugin_call) link;
} call;

typedef struct {
    th_job job;
    call *from;
    th_progress_report report;
    bool is_chunk;
} progress_note;

void th_runner_init(th_runner *runner, th_loop *loop, th_toolset *toolset) {
    runner->loop = loop;
    runner->toolset = toolset;
    runner->serial.width = 1;
    runner->parallel.width = PARALLEL_WIDTH;
    TAILQ_INIT(&runner->serial.waiting);
    TAILQ_INIT(&runner->parallel.waiting);
}

static void destroy(call *c) {
    th_timer_stop(&c->deadline);
    th_context_clear(&c->context);
    th_toolset_release(c->runner->toolset);
    free(c);
}

static void deliver_progress(th_job *job) {
    progress_note *note = TH_OWNER(job, progress_note, job);
    note->from->pending_reports--;
    if (note->from->invocation && note->is_chunk)
        th_invocation_chunk(note->from->invocation, note->report.message);
    else if (note->from->invocation)
        th_invocation_progress(note->from->invocation, &note->report);
    free((char *)note->report.message);
    free(note);
}

static void post(call *c, const th_progress_report *report, bool is_chunk) {
    c->pending_reports++;
    progress_note *note = TH_NEW(progress_note);
    *note = (progress_note){{.done = deliver_progress},
                            c,
                            {report->done, report->total, th_strdup(report->message)},
                            is_chunk};
    th_pool_post(c->pool, &note->job);
}

/* Reports that come faster than the loop can pass them on are dropped. */
static void post_progress(th_context *context, const th_progress_report *report) {
    call *c = TH_OWNER(context, call, context);
    if (!context->cancelled && c->pending_reports < MAX_PENDING_REPORTS)
        post(c, report, false);
}

/* Output must not be dropped, so the plugin waits for the loop instead. */
static void post_chunk(th_context *context, const char *text) {
    call *c = TH_OWNER(context, call, context);
    while (!context->cancelled && c->pending_reports >= MAX_PENDING_REPORTS)
        sched_yield();
    if (!context->cancelled)
        post(c, &(th_progress_report){.message = text}, true);
}

static void advance(th_lane *lane) {
    for (call *next; (next = TAILQ_FIRST(&lane->waiting));) {
        bool blocked = lane->overdue == lane->width;
        if (!blocked && lane->running == lane->width)
            return;
        TAILQ_REMOVE(&lane->waiting, next, link);
        th_invocation *invocation = next->invocation;
        if (blocked) {
            destroy(next);
            th_invocation_fail(invocation, TH_OUTCOME_UNREACHABLE,
                               "it cannot run now, because the same plugin's %s is past its "
                               "deadline and has not returned",
                               lane->last_overdue);
            continue;
        }
        lane->running++;
        lane->last_started = next->function->tool->name;
        invocation->waiting_for = NULL;
        next->state = RUNNING;
        next->context.facts = th_facts_gather(invocation, next->runner->plugin_name,
                                              next->function->tool->options.messages);
        th_pool_submit(next->pool, &next->job);
    }
}

static void work(th_job *job) {
    call *c = TH_OWNER(job, call, job);
    if (!c->context.cancelled)
        c->result = th_function_call(c->function, &c->context, &c->frame);
}

static void done(th_job *job) {
    call *c = TH_OWNER(job, call, job);
    c->lane->running--;
    c->lane->overdue -= c->state == OVERDUE;
    if (c->invocation) {
        th_facts_keep(c->invocation, c->runner->plugin_name, c->context.changes);
        th_invocation_finish(c->invocation, c->result);
    } else {
        th_json_free(c->result);
    }
    advance(c->lane);
    destroy(c);
}

static void become_overdue(void *data) {
    call *c = data;
    c->state = OVERDUE;
    c->lane->overdue++;
    c->lane->last_overdue = c->function->tool->name;
    th_pool_disown(c->pool, &c->job);
    advance(c->lane);
}

static bool prepare(th_invocation *invocation, char **error) {
    const th_tool *tool = invocation->entry->tool;
    th_runner *runner = tool->owner;
    call *c = TH_NEW(call);
    c->job = (th_job){.work = work, .done = done};
    c->runner = runner;
    c->pool = runner->loop->pool;
    c->function = tool->data;
    c->invocation = invocation;
    bool parallel = tool->concurrency_safe || c->function->tool->options.thread_safe;
    c->lane = parallel ? &runner->parallel : &runner->serial;
    th_toolset_hold(runner->toolset);
    th_timer_init(&c->deadline, runner->loop, become_overdue, c);
    th_context_init(&c->context, runner->plugin_name, runner->settings);
    c->context.progress = invocation->listener.progress ? post_progress : NULL;
    c->context.stream = invocation->listener.chunk ? post_chunk : NULL;

    if (!th_function_bind(c->function, invocation->arguments, &c->context, &c->frame, error)) {
        destroy(c);
        return false;
    }
    invocation->state = c;
    return true;
}

static void start(th_invocation *invocation) {
    call *c = invocation->state;
    c->state = WAITING;
    invocation->waiting_for = c->lane->last_started;
    TAILQ_INSERT_TAIL(&c->lane->waiting, c, link);
    advance(c->lane);
}

static void cancel(th_invocation *invocation) {
    call *c = invocation->state;
    if (c->state == WAITING)
        TAILQ_REMOVE(&c->lane->waiting, c, link);
    if (c->state != RUNNING) {
        destroy(c);
        return;
    }
    c->invocation = NULL;
    c->context.cancelled = true;
    int64_t left = invocation->started_ms + invocation->entry->timeout_ms - th_now_ms();
    if (invocation->timed_out)
        become_overdue(c);
    else
        th_timer_set(&c->deadline, left > 0 ? left : 0);
}

const th_tool_ops th_plugin_tool_ops = {
    .checked = true, .prepare = prepare, .start = start, .cancel = cancel};
