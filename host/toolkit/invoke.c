#include "toolkit/invoke.h"

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "toolkit/arguments.h"
#include "toolkit/presets.h"
#include "toolkit/result.h"

#include <inttypes.h>

static void destroy(th_invocation *invocation) {
    if (invocation->ended)
        *invocation->ended = true;
    TAILQ_REMOVE(&invocation->toolkit->invocations, invocation, link);
    th_timer_stop(&invocation->deadline);
    th_json_free(invocation->arguments);
    th_catalog_release(invocation->view.catalog);
    free(invocation);
}

static void stop_tool(th_invocation *invocation) {
    if (invocation->entry->tool->ops->cancel)
        invocation->entry->tool->ops->cancel(invocation);
}

void th_invocation_cancel(th_invocation *invocation) {
    stop_tool(invocation);
    destroy(invocation);
}

void th_invocation_end(th_invocation *invocation, th_outcome outcome, th_json *result) {
    if (invocation->entry)
        th_debug("%s %s after %" PRId64 " ms", invocation->entry->name,
                 th_result_is_error(result) ? "failed" : "answered",
                 th_now_ms() - invocation->started_ms);
    th_listener listener = invocation->listener;
    destroy(invocation);
    listener.done(listener.data, outcome, result);
}

void th_invocation_finish(th_invocation *invocation, th_json *result) {
    th_invocation_end(invocation, TH_OUTCOME_ANSWERED, result);
}

void th_invocation_fail(th_invocation *invocation, th_outcome outcome, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *message = th_vsprintf(format, values);
    va_end(values);
    th_replace(&message, th_sprintf("%s: %s", invocation->entry->name, message));
    th_invocation_end(invocation, outcome, th_result_error(message));
    free(message);
}

void th_invocation_ask(th_invocation *invocation, const char *type) {
    th_json *question = th_json_object();
    th_json *item =
        th_json_push(th_json_add(question, "pending", th_json_array()), th_json_object());
    th_json_add_text(item, "id", "");
    th_json_add_text(item, "type", type);
    th_json_add_text(item, "name", invocation->entry->name);
    th_json *arguments = th_json_add(item, "arguments", th_json_copy(invocation->arguments));
    TH_JSON_EACH (preset, invocation->entry->presets)
        th_json_remove(arguments, th_json_key(preset));
    th_invocation_end(invocation, TH_OUTCOME_NEEDS_INPUT, question);
}

const th_json *th_invocation_answer(const th_invocation *invocation) {
    return th_json_get(th_json_get(invocation->input, "answers"), "");
}

void th_invocation_chunk(th_invocation *invocation, const char *text) {
    if (invocation->listener.chunk)
        invocation->listener.chunk(invocation->listener.data, text);
}

void th_invocation_progress(th_invocation *invocation, const th_progress_report *report) {
    if (invocation->listener.progress)
        invocation->listener.progress(invocation->listener.data, report);
}

static th_invocation *first_call_to(th_toolkit *toolkit, const char *source_id) {
    th_invocation *invocation;
    TAILQ_FOREACH (invocation, &toolkit->invocations, link)
        if (th_text_is(invocation->entry->source_id, source_id))
            break;
    return invocation;
}

void th_invocations_abort(th_toolkit *toolkit, const char *source_id) {
    /* Each ending may end or start others, so the search starts over. */
    for (th_invocation *invocation; (invocation = first_call_to(toolkit, source_id));) {
        stop_tool(invocation);
        th_invocation_fail(invocation, TH_OUTCOME_UNREACHABLE, "its source, %s, was removed",
                           source_id);
    }
}

static void on_deadline(void *data) {
    th_invocation *invocation = data;
    char *why = invocation->waiting_for
                    ? th_sprintf(", while waiting for %s; it did not run", invocation->waiting_for)
                    : th_strdup("; it may still be running");
    invocation->timed_out = true;
    stop_tool(invocation);
    th_invocation_fail(invocation, TH_OUTCOME_TIMED_OUT, "timed out after %s%s",
                       th_duration_text(invocation->entry->timeout_ms).text, why);
    free(why);
}

/* A tool that the caller may not use is not told apart from one that does not exist. */
static bool find(th_invocation *invocation, const char *name, char **error) {
    const th_view *view = &invocation->view;
    const th_entry *entry = th_catalog_find(view->catalog, name);
    if (entry && th_view_allows(view, entry) && th_view_is_available(view, entry)) {
        invocation->entry = entry;
        return true;
    }
    th_list entries = {0}, names = {0};
    th_view_list(view, true, &entries);
    TH_EACH (const th_entry, other, &entries)
        th_list_add(&names, other->name);
    th_error_set(error, "there is no tool named \"%.*s\"", TH_MAX_NAME_LENGTH, name);
    th_error_suggest(error, name, &names);
    TH_EACH (const th_source, source, &invocation->toolkit->sources) {
        char *label = th_source_label(source);
        if (!source->tools)
            th_error_set(error, "%s\n  %s %s, so its tools are unknown", *error, label,
                         source->failure ? "has failed" : "is still starting");
        free(label);
    }
    th_list_free(&entries);
    th_list_free(&names);
    return false;
}

static bool authorise(const th_invocation *invocation, bool unequipped_too, char **error) {
    const th_view *view = &invocation->view;
    if (unequipped_too || view->caller.route == TH_ROUTE_OPERATOR ||
        th_view_has_equipped(view, invocation->entry))
        return true;
    TH_EACH (const th_group, group, &invocation->entry->groups)
        if (th_view_can_equip(view, group) && !*error)
            th_error_set(error,
                         "%s is in the group \"%s\", which is not equipped; equip it with "
                         "reset_equipped_tools",
                         invocation->entry->name, group->name);
    return false;
}

static bool check(const th_invocation *invocation, char **error) {
    const th_tool *tool = invocation->entry->tool;
    if (!th_json_is_object(invocation->arguments)) {
        th_buf message = {0};
        th_buf_puts(&message, "the arguments must be a JSON object, but are ");
        th_argument_describe(&message, invocation->arguments);
        th_replace(error, th_buf_take(&message));
        return false;
    }
    const th_json *schema = th_json_get(tool->definition, "inputSchema");
    if (invocation->view.caller.route == TH_ROUTE_AGENT ||
        invocation->entry->source_kind == TH_SOURCE_BUILTIN)
        th_arguments_coerce(schema, invocation->arguments);
    th_presets_apply(invocation->entry->presets, invocation->arguments);
    return !tool->ops->checked || th_arguments_check(schema, invocation->arguments, error);
}

static bool validate(th_invocation *invocation, char **error) {
    const th_tool_ops *ops = invocation->entry->tool->ops;
    if (check(invocation, error) && (!ops->prepare || ops->prepare(invocation, error)))
        return true;
    th_json *definition = th_view_describe(&invocation->view, invocation->entry);
    th_buf usage = {0};
    th_signature_write(&usage, definition);
    th_error_set(error, "%s: %s\n  usage: %s", invocation->entry->name, *error, usage.text);
    th_buf_free(&usage);
    th_json_free(definition);
    return false;
}

static th_invocation *execute(th_invocation *invocation) {
    bool ended = false;
    invocation->ended = &ended;
    if (invocation->entry->timeout_ms)
        th_timer_set(&invocation->deadline, invocation->entry->timeout_ms);
    invocation->entry->tool->ops->start(invocation);
    if (ended)
        return NULL;
    invocation->ended = NULL;
    return invocation;
}

th_invocation *th_invoke(th_toolkit *toolkit, const th_request *request) {
    th_invocation *invocation = TH_NEW(th_invocation);
    invocation->toolkit = toolkit;
    invocation->view = (th_view){th_catalog_hold(th_toolkit_catalog(toolkit)), request->caller};
    invocation->arguments = request->arguments;
    if (!request->arguments || th_json_is_null(request->arguments)) {
        th_json_free(request->arguments);
        invocation->arguments = th_json_object();
    }
    invocation->meta = request->meta;
    invocation->input = request->input;
    invocation->listener = request->listener;
    invocation->started_ms = th_now_ms();
    th_timer_init(&invocation->deadline, toolkit->loop, on_deadline, invocation);
    TAILQ_INSERT_TAIL(&toolkit->invocations, invocation, link);

    char *error = NULL;
    th_outcome outcome;
    if (!find(invocation, request->name, &error))
        outcome = TH_OUTCOME_NO_SUCH_TOOL;
    else if (!authorise(invocation, request->unequipped_too, &error))
        outcome = TH_OUTCOME_REFUSED;
    else if (!validate(invocation, &error))
        outcome = TH_OUTCOME_BAD_ARGUMENTS;
    else
        return execute(invocation);
    th_invocation_end(invocation, outcome, th_result_error(error));
    free(error);
    return NULL;
}
