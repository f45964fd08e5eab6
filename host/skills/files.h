/* A skill's instructions and files, as a model receives them. */
#ifndef TH_SKILLS_FILES_H
#define TH_SKILLS_FILES_H

#include "skills/skill.h"

/* Blocks. Returns a tool's result, or NULL on failure. For SKILL.md that is the instructions and a
 * list of the other files. They are said to be in `place`, or
 * if that is NULL, where they are. Nothing outside the skill's folder can be reached. */
th_json *th_skill_load(const th_skill *skill, const char *path, const char *place, char **error);

/* Blocks. A file as it is, as MCP's resource contents without the URI; or NULL. */
th_json *th_skill_read_resource(const th_skill *skill, const char *path);
bool th_skill_path_is_instructions(const char *path);
/* Blocks. Adds the paths of its other files, without hidden ones. Returns false past `most`.
 * With `unreachable` the list is for a copy: it has node_modules too, and the links that cannot be
 * copied are added there. */
bool th_skill_list_files(const th_skill *skill, size_t most, th_list *files, th_list *unreachable);

#endif
