#include "toolkit/toolkit.h"

#include "base/error.h"
#include "base/log.h"
#include "toolkit/builtins.h"

static void announce(void *data) {
    th_toolkit *toolkit = data;
    /* Backwards, so that a watcher may take itself out. */
    for (size_t i = toolkit->watchers.count; i-- > 0;) {
        th_watcher *watcher = toolkit->watchers.items[i];
        watcher->changed(watcher);
    }
}

th_toolkit *th_toolkit_new(th_loop *loop, const th_toolkit_options *options) {
    th_toolkit *toolkit = TH_NEW(th_toolkit);
    toolkit->loop = loop;
    toolkit->options = options;
    TAILQ_INIT(&toolkit->invocations);
    th_timer_init(&toolkit->announce, loop, announce, toolkit);

    th_toolset *builtins = th_toolset_new(NULL, NULL);
    th_add_reset_equipped_tools(builtins);
    th_add_call_tool(builtins);
    th_source_publish(th_source_add(toolkit, TH_SOURCE_BUILTIN, "builtin"), builtins);
    return toolkit;
}

void th_toolkit_free(th_toolkit *toolkit) {
    while (toolkit->sources.count)
        th_source_remove(toolkit->sources.items[toolkit->sources.count - 1]);
    th_catalog_release(toolkit->catalog);
    th_timer_stop(&toolkit->announce);
    th_list_free(&toolkit->sources);
    th_list_free(&toolkit->watchers);
    free(toolkit);
}

/* Built when asked for, so that many sources arriving together cost one build. */
th_catalog *th_toolkit_catalog(th_toolkit *toolkit) {
    if (toolkit->stale) {
        th_catalog *old = toolkit->catalog;
        toolkit->catalog = th_catalog_build(&toolkit->sources, toolkit->options);
        toolkit->stale = false;
        th_problems_log(&toolkit->catalog->problems, old ? &old->problems : NULL);
        th_catalog_release(old);
    }
    return toolkit->catalog;
}

void th_toolkit_invalidate(th_toolkit *toolkit) {
    toolkit->stale = true;
    toolkit->generation++;
    th_timer_soon(&toolkit->announce);
}

void th_toolkit_refresh(th_toolkit *toolkit) {
    TH_EACH (th_source, source, &toolkit->sources)
        if (source->ops && source->ops->refresh && source->state == TH_SOURCE_SETTLED)
            source->ops->refresh(source);
}

bool th_toolkit_is_busy(const th_toolkit *toolkit, th_source_kind up_to) {
    TH_EACH (const th_source, source, &toolkit->sources)
        if (source->kind <= up_to && source->state == TH_SOURCE_BUSY)
            return true;
    return false;
}

void th_toolkit_stop_waiting(th_toolkit *toolkit) {
    TH_EACH (th_source, source, &toolkit->sources) {
        if (source->state != TH_SOURCE_BUSY)
            continue;
        source->state = TH_SOURCE_LATE;
        char *label = th_source_label(source);
        th_warn("%s is not ready yet; its tools will be added when it is", label);
        free(label);
    }
    th_timer_soon(&toolkit->announce);
}

void th_toolkit_watch(th_toolkit *toolkit, th_watcher *watcher) {
    th_list_add(&toolkit->watchers, watcher);
}

void th_toolkit_unwatch(th_toolkit *toolkit, th_watcher *watcher) {
    th_list_remove(&toolkit->watchers, watcher);
}
