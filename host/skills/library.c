#include "skills/library.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#define SKILL_FILE "SKILL.md"

typedef struct {
    th_library *library;
    const th_library *previous;
    const th_repository *repository;
    th_list *problems;
} scan;

/* The path of a folder's SKILL.md, in whatever letter case, or NULL. */
static char *find_skill_file(const char *folder) {
    char *path = th_path_join(folder, SKILL_FILE);
    if (th_path_exists(path))
        return path;
    th_replace(&path, NULL);
    th_list names = {0};
    th_folder_list(folder, &names);
    TH_EACH (const char, name, &names)
        if (!path && strcasecmp(name, SKILL_FILE) == 0)
            path = th_path_join(folder, name);
    th_list_free_all(&names);
    return path;
}

static void offer(scan *s, th_skill *skill) {
    const th_skill *earlier = th_map_get(&s->library->by_name, skill->name);
    if (earlier && strcmp(earlier->repository, skill->repository) == 0)
        th_problems_add(s->problems, true,
                        "a skill is skipped: %s has the name \"%s\", which %s has too", skill->file,
                        skill->name, earlier->file);
    else
        th_map_put(&s->library->by_name, skill->name, skill);
}

static void add_skill(scan *s, const char *file) {
    struct stat status;
    if (stat(file, &status) != 0) {
        th_problems_add(s->problems, true, "a skill is skipped: cannot read %s: %s", file,
                        strerror(errno));
        return;
    }
    if (th_map_get(&s->library->by_file, file))
        return;
    th_skill *skill = s->previous ? th_map_get(&s->previous->by_file, file) : NULL;
    skill = skill && th_skill_is_current(skill, &status)
                ? th_skill_hold(skill)
                : th_skill_read(file, &status, s->repository->name);
    th_list_add(&s->library->seen, skill);
    th_map_put(&s->library->by_file, skill->file, skill);
    if (skill->failure)
        th_problems_add(s->problems, true, "a skill is skipped: %s", skill->failure);
    else
        offer(s, skill);
}

static bool add_if_skill(scan *s, const char *folder) {
    char *file = find_skill_file(folder);
    bool found = file != NULL;
    if (found)
        add_skill(s, file);
    free(file);
    return found;
}

static void scan_entry(scan *s, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        th_problems_add(s->problems, false, "cannot follow %s: %s", path, strerror(errno));
    else if (S_ISDIR(status.st_mode) && !add_if_skill(s, path))
        th_problems_add(s->problems, false, "%s is not a skill: it has no " SKILL_FILE, path);
}

static void scan_repository(scan *s) {
    const th_repository *repository = s->repository;
    /* A repository may be one skill. workspace/skills never is: a stray file would hide the rest.
     */
    if (add_if_skill(s, repository->folder) && !repository->optional)
        return;
    th_list names = {0};
    if (!th_folder_list(repository->folder, &names) && !(repository->optional && errno == ENOENT))
        th_problems_add(s->problems, true, "[skills.%s]: cannot read %s: %s", repository->name,
                        repository->folder, strerror(errno));
    TH_EACH (const char, name, &names) {
        char *path = th_path_join(repository->folder, name);
        if (*name != '.' && strcasecmp(name, SKILL_FILE) != 0)
            scan_entry(s, path);
        free(path);
    }
    th_list_free_all(&names);
}

static int by_name(const void *left, const void *right) {
    const th_skill *a = *(void *const *)left, *b = *(void *const *)right;
    return strcmp(a->name, b->name);
}

th_library *th_library_scan(const th_list *repositories, const th_library *previous,
                            th_list *problems) {
    th_library *library = th_library_hold(TH_NEW(th_library));
    TH_EACH (const th_repository, repository, repositories)
        scan_repository(&(scan){library, previous, repository, problems});
    TH_EACH (th_skill, skill, &library->seen)
        if (!skill->failure && th_map_get(&library->by_name, skill->name) == skill)
            th_list_add(&library->skills, skill);
    if (library->skills.count)
        qsort(library->skills.items, library->skills.count, sizeof(void *), by_name);
    return library;
}

bool th_library_equals(const th_library *library, const th_library *other) {
    size_t count = library->seen.count;
    return other && count == other->seen.count &&
           (!count || memcmp(library->seen.items, other->seen.items, count * sizeof(void *)) == 0);
}

th_library *th_library_hold(th_library *library) {
    library->references++;
    return library;
}

void th_library_release(th_library *library) {
    if (!library || --library->references)
        return;
    TH_EACH (th_skill, skill, &library->seen)
        th_skill_release(skill);
    th_list_free(&library->seen);
    th_list_free(&library->skills);
    th_map_free(&library->by_name);
    th_map_free(&library->by_file);
    free(library);
}

/* Not any suffix, or a request for a missing "pdf_tools" would be answered with "pdf". */
static bool names_a_source(const th_skill *skill, const char *suffix) {
    static const char *const agentscope_sources[] = {
        "workspace", "filesystem", "classpath", "git", "mysql", "postgresql", "nacos", "custom"};
    for (size_t i = 0; i < TH_LENGTH(agentscope_sources); i++)
        if (th_text_starts(suffix, agentscope_sources[i]) &&
            strchr("-_:/", suffix[strlen(agentscope_sources[i])]))
            return true;
    return strcmp(suffix, skill->repository) == 0;
}

th_skill *th_library_find(const th_library *library, const char *id) {
    th_skill *found = th_map_get(&library->by_name, id);
    if (found)
        return found;
    TH_EACH (th_skill, skill, &library->skills) {
        size_t length = strlen(skill->name);
        if (th_text_starts(id, skill->name) && id[length] == '_' &&
            names_a_source(skill, id + length + 1))
            found = skill;
    }
    return found;
}
