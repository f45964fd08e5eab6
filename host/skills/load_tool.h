/* load_skill_through_path, the tool through which a model sees the skills. */
#ifndef TH_SKILLS_LOAD_TOOL_H
#define TH_SKILLS_LOAD_TOOL_H

#include "skills/library.h"
#include "toolkit/tool.h"
#include "toolkit/view.h"

/* A set with that one tool, which holds the library. */
th_toolset *th_skill_toolset_new(th_library *library);

/* For that: adds each skill as a prompt, and its files as resources. */
void th_skills_offer(th_toolset *set, const th_library *library);

/* By the rules about that tool too, under the skill's own name. `path` may be NULL. */
bool th_skill_may_be_read(const th_view *view, const th_card *card, const char *path);

#endif
