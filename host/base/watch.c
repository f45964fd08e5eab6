#include "base/watch.h"

#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { QUIET_MS = 50, LONGEST_DELAY_MS = 400, REPEAT_MS = 1000 };

struct th_watch {
    int fd;
    struct event readable;
    th_timer quiet;
    int64_t first_ms; /* of the burst, or 0 */
    void (*changed)(void *data);
    void *data;
};

static void on_readable(evutil_socket_t fd, short what, void *data) {
    (void)what;
    th_watch *watch = data;
    char events[4096];
    if (read(fd, events, sizeof events) <= 0)
        return;
    watch->first_ms = watch->first_ms ?: th_now_ms();
    if (th_now_ms() - watch->first_ms < LONGEST_DELAY_MS)
        th_timer_set(&watch->quiet, QUIET_MS);
}

static void on_quiet(void *data) {
    th_watch *watch = data;
    watch->first_ms = 0;
    watch->changed(watch->data);
}

th_watch *th_watch_new(th_loop *loop, void (*changed)(void *data), void *data) {
    th_watch *watch = TH_NEW(th_watch);
    *watch =
        (th_watch){.fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK), .changed = changed, .data = data};
    th_timer_init(&watch->quiet, loop, on_quiet, watch);
    event_assign(&watch->readable, loop->events, watch->fd, EV_READ | EV_PERSIST, on_readable,
                 watch);
    if (watch->fd >= 0)
        event_add(&watch->readable, NULL);
    else
        th_warn("changes to files will go unnoticed: inotify says: %s", strerror(errno));
    return watch;
}

void th_watch_folder(th_watch *watch, const char *folder) {
    const uint32_t events = IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB |
                            IN_DELETE_SELF | IN_MOVE_SELF;
    if (watch->fd < 0 || inotify_add_watch(watch->fd, folder, events) >= 0)
        return;
    if (errno != ENOENT || !strchr(folder, '/')) {
        th_warn("changes in %s will go unnoticed: inotify says: %s", folder, strerror(errno));
        return;
    }
    char *parent = th_path_folder(folder);
    th_watch_folder(watch, parent);
    free(parent);
}

void th_watch_file(th_watch *watch, const char *path) {
    char *real = realpath(path, NULL);
    const char *const both[] = {path, real};
    for (size_t i = 0; i < TH_LENGTH(both) && both[i]; i++) {
        char *folder = th_path_folder(both[i]);
        th_watch_folder(watch, folder);
        free(folder);
    }
    free(real);
}

void th_watch_repeat(th_watch *watch) {
    if (watch)
        th_timer_set(&watch->quiet, REPEAT_MS);
}

void th_watch_free(th_watch *watch) {
    if (!watch)
        return;
    th_timer_stop(&watch->quiet);
    event_del(&watch->readable);
    if (watch->fd >= 0)
        close(watch->fd);
    free(watch);
}
