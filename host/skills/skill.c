#include "skills/skill.h"

#include "base/error.h"
#include "base/file.h"
#include "base/front_matter.h"
#include "base/text.h"
#include "base/utf8.h"
#include "toolkit/tool.h"

#include <string.h>

/* Enough for any front matter that is allowed, even with CRLF line ends. */
enum { HEAD_SIZE = 2 * TH_MAX_FRONT_MATTER };

static th_json *read_front_matter(const char *file, char **error) {
    th_buf head = {0};
    th_json *front_matter = NULL;
    if (th_file_read_start(file, HEAD_SIZE + 1, &head, error)) {
        th_buf_resize(&head, th_utf8_cut(head.text, head.length, HEAD_SIZE));
        if (th_file_decode(file, &head, error))
            front_matter = th_front_matter_parse(file, head.text, &(const char *){NULL}, error);
    }
    th_buf_free(&head);
    return front_matter;
}

/* Leaves `*text` NULL if the key is absent or empty. */
static bool read_text(const th_skill *skill, const char *key, char **text, char **error) {
    const th_json *value = th_front_matter_get(skill->front_matter, key);
    if (value && !th_json_text(value))
        return TH_FAIL(
            error, "%s: its %s must be text, but YAML reads it as a %s" TH_HINT "put it in quotes",
            skill->file, key, th_json_is_array(value) ? "list" : "mapping");
    *text = value ? th_text_trim(th_json_text(value), strlen(th_json_text(value))) : NULL;
    if (*text && !**text)
        th_replace(text, NULL);
    return true;
}

static bool read_skill(th_skill *skill, char **error) {
    if (!(skill->front_matter = read_front_matter(skill->file, error)) ||
        !read_text(skill, "name", &skill->name, error) ||
        !read_text(skill, "description", &skill->description, error))
        return false;
    if (!skill->description)
        return TH_FAIL(error,
                       "%s has no description" TH_HINT
                       "add `description: ...` to its front matter; a model picks skills by it",
                       skill->file);
    if (!skill->name) {
        char *folder = th_path_folder(skill->file);
        skill->name = th_strdup(th_path_name(folder));
        free(folder);
    }
    return th_name_is_valid(skill->name) ||
           TH_FAIL(error, "%s: its name must be one line of at most %d bytes", skill->file,
                   TH_MAX_NAME_LENGTH);
}

th_skill *th_skill_read(const char *file, const struct stat *status, const char *repository) {
    th_skill *skill = th_skill_hold(TH_NEW(th_skill));
    skill->file = th_strdup(file);
    skill->status = *status;
    skill->repository = th_strdup(repository);
    read_skill(skill, &skill->failure);
    return skill;
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool th_skill_is_current(const th_skill *skill, const struct stat *status) {
    const struct stat *old = &skill->status;
    return same_time(old->st_mtim, status->st_mtim) && old->st_size == status->st_size &&
           old->st_ino == status->st_ino && old->st_mode == status->st_mode;
}

th_skill *th_skill_hold(th_skill *skill) {
    skill->references++;
    return skill;
}

void th_skill_release(th_skill *skill) {
    if (--skill->references)
        return;
    free(skill->file);
    free(skill->repository);
    free(skill->failure);
    free(skill->name);
    free(skill->description);
    th_json_free(skill->front_matter);
    free(skill);
}
