#include "plugin/context.h"

#include "base/log.h"
#include "base/text.h"

#include <string.h>

struct th_block {
    struct th_block *next;
    max_align_t bytes[];
};

static th_context *context_of(th_call *call) { return TH_OWNER(call, th_context, call); }

static void fail(th_call *call, const char *message) {
    char *none = NULL, *copy = th_strdup(message && *message ? message : "the tool failed");
    if (!atomic_compare_exchange_strong(&context_of(call)->failure, &none, copy))
        free(copy);
}

/* A plugin's size may come from a model, so too much is the call's failure and not the host's. */
static void *allocate(th_call *call, size_t size) {
    struct th_block *block = size < PTRDIFF_MAX / 2 ? calloc(1, sizeof *block + size) : NULL;
    if (!block) {
        fail(call, "the tool asked for more memory than there is");
        return NULL;
    }
    block->next = atomic_exchange(&context_of(call)->blocks, block);
    return block->bytes;
}

static bool given(th_call *call, const char *parameter) {
    const th_context *context = context_of(call);
    for (size_t i = 0; i < context->given_count; i++)
        if (th_text_is(context->given[i], parameter))
            return true;
    return false;
}

static const char *setting(th_call *call, const char *key) {
    return th_json_get_text(context_of(call)->settings, key);
}

static void write_log(th_call *call, uint32_t level, const char *message) {
    static const th_level levels[] = {[TH_LOG_DEBUG] = TH_LEVEL_DEBUG,
                                      [TH_LOG_INFO] = TH_LEVEL_INFO,
                                      [TH_LOG_WARNING] = TH_LEVEL_WARNING,
                                      [TH_LOG_ERROR] = TH_LEVEL_ERROR};
    th_log_at(level < TH_LENGTH(levels) ? levels[level] : TH_LEVEL_ERROR, "plugin \"%s\": %s",
              context_of(call)->plugin_name, message);
}

static void progress(th_call *call, double done, double total, const char *message) {
    th_context *context = context_of(call);
    if (context->progress)
        context->progress(context, &(th_progress_report){done, total, message});
}

static bool cancelled(th_call *call) { return context_of(call)->cancelled; }

void th_context_init(th_context *context, const char *plugin_name, const th_json *settings) {
    static const th_services services = {sizeof services, allocate,  fail,     given,
                                         setting,         write_log, progress, cancelled};
    context->call.services = &services;
    context->plugin_name = plugin_name;
    context->settings = settings;
}

const char *th_context_keep(th_context *context, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(th_must(allocate(&context->call, size)), text, size);
}

void th_context_clear(th_context *context) {
    for (struct th_block *block = context->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(context->failure);
}
