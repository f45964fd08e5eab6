/* A file is probed, admitted and then loaded. Several are probed at once, but they are admitted in
 * the order of the scan, so that of two plugins with one name the same one always wins. */
#include "plugin/loader.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pool.h"
#include "base/text.h"
#include "plugin/instance.h"
#include "plugin/probe.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

enum { MAX_PROBES = 8 };

typedef struct {
    th_loader *loader;
    th_source *source;                /* NULL once removed */
    const th_plugin_config *named_by; /* for a bundled plugin, the section that asks for it */
    th_probe *probe;
    bool probed;
    char *path, *name, *error;
    th_private_copy copy;
    struct loading *loading;
} candidate;

/* Apart from the candidate, because a start function may never return. */
typedef struct loading {
    th_job job;
    th_loop *loop;
    candidate *owner; /* NULL once nobody waits */
    th_timer deadline;
    int64_t timeout_ms;
    th_private_copy copy;
    th_json *settings;
    th_instance *instance;
    char *error;
} loading;

struct th_loader {
    th_toolkit *toolkit;
    const th_config *config;
    const char *home;
    th_list candidates;
    size_t next_to_probe, next_to_admit, probes;
    th_list admitted;
    th_timer advance;
};

static void skip(candidate *c, const char *cause) {
    th_source_fail(c->source, "the plugin %s is skipped: %s", c->source->origin, cause);
}

static void load(th_job *job) {
    loading *l = TH_OWNER(job, loading, job);
    l->instance = th_instance_load(l->copy.path, l->settings, &l->error);
    th_private_copy_remove(&l->copy);
}

static void stop_waiting(loading *l) {
    th_timer_stop(&l->deadline);
    l->owner->loading = NULL;
    l->owner = NULL;
}

static void loaded(th_job *job) {
    loading *l = TH_OWNER(job, loading, job);
    candidate *c = l->owner;
    th_toolset *tools = l->instance ? th_instance_to_toolset(l->instance, l->loop) : NULL;
    if (c)
        stop_waiting(l);
    if (!c)
        th_toolset_release(tools);
    else if (tools)
        th_source_publish(c->source, tools);
    else
        skip(c, l->error);
    free(l->error);
    free(l);
}

static void on_load_deadline(void *data) {
    loading *l = data;
    char *cause = th_sprintf("its start function did not return within %s" TH_HINT
                             "if it needs longer, set init_timeout",
                             th_duration_text(l->timeout_ms).text);
    skip(l->owner, cause);
    free(cause);
    th_pool_disown(l->loop->pool, &l->job);
    stop_waiting(l);
}

static void start_loading(candidate *c, const th_plugin_config *config) {
    loading *l = c->loading = TH_NEW(loading);
    *l = (loading){.job = {.work = load, .done = loaded},
                   .loop = c->loader->toolkit->loop,
                   .owner = c,
                   .timeout_ms = config->source.init_timeout_ms ?: TH_DEFAULT_INIT_TIMEOUT_MS,
                   .copy = c->copy,
                   .settings = th_json_copy(config->settings)};
    c->copy = (th_private_copy){0};
    th_timer_init(&l->deadline, l->loop, on_load_deadline, l);
    th_timer_set(&l->deadline, l->timeout_ms);
    th_pool_submit(l->loop->pool, &l->job);
}

/* Plugins with a section come first, in the config's order; then the rest, in the scan's. */
static const th_plugin_config *configure(candidate *c) {
    static const th_plugin_config defaults;
    const th_list *sections = &c->loader->config->plugins;
    th_replace(&c->source->name, th_strdup(c->name));
    c->source->order = sections->count + c->loader->next_to_admit;
    TH_EACH (const th_plugin_config, section, sections) {
        if (strcasecmp(section->source.name, c->name) == 0) {
            c->source->order = section_index;
            c->source->options = &section->source.options;
            return section;
        }
    }
    return &defaults;
}

static void report_missing(candidate *c) {
    th_list names = {0};
    TH_EACH (const candidate, other, &c->loader->candidates)
        if (other->name)
            th_list_add(&names, other->name);
    const th_source_config *section = &c->named_by->source;
    char *message = th_sprintf("%s: no plugin has the name \"%s\" in its TH_PLUGIN", section->place,
                               section->name);
    th_error_suggest(&message, section->name, &names);
    th_source_fail(c->source, "%s", message);
    free(message);
    th_list_free(&names);
}

static const char *path_of(const th_loader *loader, const char *name) {
    TH_EACH (const candidate, c, &loader->admitted)
        if (strcasecmp(c->name, name) == 0)
            return c->path;
    return NULL;
}

static void admit_named(candidate *c) {
    const char *earlier = path_of(c->loader, c->name);
    if (earlier) {
        th_error_set(&c->error, "its name, \"%s\", is taken by %s", c->name, earlier);
        skip(c, c->error);
        return;
    }
    th_list_add(&c->loader->admitted, c);
    const th_plugin_config *config = configure(c);
    if (config->source.enabled == TH_OFF)
        th_source_remove(c->source);
    else if (config->source.failure)
        th_source_fail(c->source, "plugin \"%s\" is disabled: %s", c->name, config->source.failure);
    else
        start_loading(c, config);
}

static void admit(candidate *c) {
    if (c->named_by && path_of(c->loader, c->named_by->source.name))
        th_source_remove(c->source); /* the section is about a plugin of the user's own */
    else if (c->error)
        skip(c, c->error);
    else if (c->name)
        admit_named(c);
    else if (c->named_by)
        report_missing(c);
    th_private_copy_remove(&c->copy);
}

static void on_probed(void *data, char *name, th_private_copy copy, char *error) {
    candidate *c = data;
    c->probe = NULL;
    c->probed = true;
    c->name = name;
    c->copy = copy;
    c->error = error;
    c->loader->probes--;
    th_timer_soon(&c->loader->advance);
}

static void advance(void *data) {
    th_loader *loader = data;
    const th_list *candidates = &loader->candidates;
    while (loader->probes < MAX_PROBES && loader->next_to_probe < candidates->count) {
        candidate *c = candidates->items[loader->next_to_probe++];
        if (!c->probed) {
            c->probe = th_probe_start(loader->toolkit->loop, loader->home, c->path, on_probed, c);
            loader->probes++;
        }
    }
    for (; loader->next_to_admit < candidates->count; loader->next_to_admit++) {
        candidate *c = candidates->items[loader->next_to_admit];
        if (!c->probed)
            break;
        if (c->source)
            admit(c);
    }
}

static void close_source(th_source *source) {
    candidate *c = source->data;
    if (c->probe) {
        th_probe_cancel(c->probe);
        on_probed(c, NULL, (th_private_copy){0}, NULL);
    }
    if (c->loading)
        stop_waiting(c->loading);
    c->probed = true;
    c->source = NULL;
}

/* Takes over `path`. */
static candidate *add_candidate(th_loader *loader, const char *name, char *path) {
    static const th_source_ops ops = {.close = close_source};
    candidate *c = TH_NEW(candidate);
    c->loader = loader;
    c->path = path;
    c->source = th_source_add(loader->toolkit, TH_SOURCE_PLUGIN, name);
    c->source->origin = th_strdup(path);
    c->source->ops = &ops;
    c->source->data = c;
    th_list_add(&loader->candidates, c);
    return c;
}

static void scan(th_loader *loader, const char *given, th_list *scanned) {
    char *folder = realpath(given, NULL);
    th_list names = {0};
    if (!folder || (!th_list_has_text(scanned, folder) && !th_folder_list(folder, &names))) {
        const char *cause = strerror(errno);
        th_source_fail(th_source_add(loader->toolkit, TH_SOURCE_PLUGIN, given),
                       "cannot read the plugin folder %s: %s", given, cause);
    }
    TH_EACH (const char, name, &names)
        if (*name != '.' && th_text_ends(name, ".so"))
            add_candidate(loader, name, th_path_join(folder, name));
    if (folder)
        th_list_add(scanned, folder);
    th_list_free_all(&names);
}

th_loader *th_loader_start(th_toolkit *toolkit, const th_config *config, const char *home) {
    th_loader *loader = TH_NEW(th_loader);
    *loader = (th_loader){.toolkit = toolkit, .config = config, .home = home};
    th_list scanned = {0};
    TH_EACH (const char, folder, &config->plugin_folders)
        scan(loader, folder, &scanned);
    th_list_free_all(&scanned);
    TH_EACH (const th_plugin_config, section, &config->plugins) {
        char *name = th_text_lower(section->source.name);
        candidate *c =
            add_candidate(loader, section->source.name, th_sprintf("%s/bundled/%s.so", home, name));
        c->named_by = section;
        c->probed = strchr(name, '/') || !th_path_exists(c->path);
        free(name);
    }
    th_timer_init(&loader->advance, toolkit->loop, advance, loader);
    th_timer_soon(&loader->advance);
    return loader;
}

void th_loader_free(th_loader *loader) {
    th_timer_stop(&loader->advance);
    TH_EACH (candidate, c, &loader->candidates) {
        th_private_copy_remove(&c->copy);
        free(c->path);
        free(c->name);
        free(c->error);
    }
    th_list_free_all(&loader->candidates);
    th_list_free(&loader->admitted);
    free(loader);
}
