/* The sources, and the catalog that they add up to. */
#ifndef TH_TOOLKIT_TOOLKIT_H
#define TH_TOOLKIT_TOOLKIT_H

#include "base/loop.h"
#include "toolkit/catalog.h"
#include "toolkit/source.h"

#include <sys/queue.h>

/* Lives inside its owner. It is told, from the loop, after sources have changed or settled. */
typedef struct th_watcher {
    void (*changed)(struct th_watcher *watcher);
} th_watcher;

/* Outside toolkit/, the fields are for reading. */
struct th_toolkit {
    th_loop *loop;
    const th_toolkit_options *options;
    th_list sources;
    uint64_t generation; /* grows whenever a listing may have changed */

    th_catalog *catalog;
    bool stale;
    th_list watchers;
    th_timer announce;
    TAILQ_HEAD(, th_invocation) invocations;
};

/* `options` must outlive the toolkit. It starts with the built-in tools. */
th_toolkit *th_toolkit_new(th_loop *loop, const th_toolkit_options *options);
/* Removes every source. */
void th_toolkit_free(th_toolkit *toolkit);

/* The catalog of this moment. To keep it once the loop has moved on, hold it. */
th_catalog *th_toolkit_catalog(th_toolkit *toolkit);
void th_toolkit_invalidate(th_toolkit *toolkit);

/* Asks the sources to look for changes. Those that do are busy until they know. */
void th_toolkit_refresh(th_toolkit *toolkit);
/* Whether a source of this kind, or of one that takes precedence over it, is busy. */
bool th_toolkit_is_busy(const th_toolkit *toolkit, th_source_kind up_to);
/* Makes the busy sources late. */
void th_toolkit_stop_waiting(th_toolkit *toolkit);

void th_toolkit_watch(th_toolkit *toolkit, th_watcher *watcher);
void th_toolkit_unwatch(th_toolkit *toolkit, th_watcher *watcher);

#endif
