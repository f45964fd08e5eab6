#include "skills/skills.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pool.h"
#include "skills/load_tool.h"

typedef struct {
    th_source *source; /* NULL once closed, while a scan is still under way */
    const th_config *config, *next_config;
    th_list repositories, disabled;
    th_library *library;

    th_job scan;
    bool scanning;
    th_library *found;
    th_list problems;
} skills;

static void clear_repositories(skills *self) {
    TH_EACH (th_repository, repository, &self->repositories) {
        free(repository->name);
        free(repository->folder);
    }
    th_list_free_all(&self->repositories);
    th_list_free_all(&self->disabled);
}

static void destroy(skills *self) {
    clear_repositories(self);
    th_problems_clear(&self->problems);
    th_library_release(self->library);
    free(self);
}

static void scan(th_job *job) {
    skills *self = TH_OWNER(job, skills, scan);
    TH_EACH (const char, why, &self->disabled)
        th_problems_add(&self->problems, true, "%s", why);
    self->found = th_library_scan(&self->repositories, self->library, &self->problems);
}

static void refresh(th_source *source);
static void configure(skills *self, const th_config *config);

static void scanned(th_job *job) {
    skills *self = TH_OWNER(job, skills, scan);
    bool changed = !th_library_equals(self->found, self->library);
    th_library_release(self->library);
    self->library = self->found;
    self->scanning = false;
    if (!self->source) {
        destroy(self);
        return;
    }
    th_source_set_problems(self->source, &self->problems);
    if (changed)
        th_source_publish(self->source, th_skill_toolset_new(self->library));
    else
        th_source_settle(self->source);
    if (self->next_config != self->config)
        refresh(self->source);
}

static void refresh(th_source *source) {
    skills *self = source->data;
    if (self->next_config != self->config)
        configure(self, self->next_config);
    source->state = TH_SOURCE_BUSY;
    self->scanning = true;
    th_pool_submit(source->toolkit->loop->pool, &self->scan);
}

static void close_source(th_source *source) {
    skills *self = source->data;
    self->source = NULL;
    if (!self->scanning)
        destroy(self);
}

/* Takes over `folder`. */
static void add_repository(skills *self, const char *name, char *folder, bool optional) {
    th_repository *repository = TH_NEW(th_repository);
    *repository = (th_repository){th_strdup(name), folder, optional};
    th_list_add(&self->repositories, repository);
}

static void configure(skills *self, const th_config *config) {
    clear_repositories(self);
    self->config = config;
    TH_EACH (const th_repository_config, section, &config->repositories) {
        const th_source_config *source = &section->source;
        if (source->enabled != TH_OFF && source->failure)
            th_list_add(&self->disabled,
                        th_sprintf("[skills.%s] is disabled: %s", source->name, source->failure));
        else if (source->enabled != TH_OFF)
            add_repository(self, source->name, th_strdup(section->path), false);
    }
    add_repository(self, "workspace", th_path_join(config->workspace, "skills"), true);
}

void th_skills_reconfigure(th_source *source, const th_config *config) {
    skills *self = source->data;
    self->next_config = config;
    if (!self->scanning)
        refresh(source);
}

th_source *th_skills_add(th_toolkit *toolkit, const th_config *config) {
    static const th_source_ops ops = {.refresh = refresh, .close = close_source};
    skills *self = TH_NEW(skills);
    *self = (skills){.next_config = config, .scan = {.work = scan, .done = scanned}};
    self->source = th_source_add(toolkit, TH_SOURCE_BUILTIN, "skills");
    self->source->ops = &ops;
    self->source->data = self;
    refresh(self->source);
    return self->source;
}

const th_library *th_skills_library(const th_source *source) {
    return ((const skills *)source->data)->library;
}
