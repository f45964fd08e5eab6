/* What the catalogue knows of one skill: its SKILL.md's front matter. Immutable and counted, so any
 * thread may hold it. The instructions and files stay on disk until a model asks for them. */
#ifndef TH_SKILLS_SKILL_H
#define TH_SKILLS_SKILL_H

#include "base/json.h"

#include <stdatomic.h>
#include <sys/stat.h>

typedef struct {
    atomic_size_t references;
    char *file;         /* its SKILL.md */
    struct stat status; /* of that, when it was read */
    char *repository;
    /* Either this, or all that follow. */
    char *failure;
    char *name, *description;
    th_json *front_matter;
} th_skill;

/* Blocks. A file that cannot be used gives a skill with a failure, so that is cached too. */
th_skill *th_skill_read(const char *file, const struct stat *status, const char *repository);
/* Whether a file with this status is still the one that was read. */
bool th_skill_is_current(const th_skill *skill, const struct stat *status);

th_skill *th_skill_hold(th_skill *skill);
void th_skill_release(th_skill *skill);

#endif
