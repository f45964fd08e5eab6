/* load_skill_through_path, the tool through which a model sees the skills. */
#ifndef TH_SKILLS_LOAD_TOOL_H
#define TH_SKILLS_LOAD_TOOL_H

#include "skills/library.h"
#include "toolkit/tool.h"

/* A set with that one tool, which holds the library. */
th_toolset *th_skill_toolset_new(th_library *library);

/* For that: adds each skill as a prompt, and its files as resources. */
void th_skills_offer(th_toolset *set, const th_library *library);

#endif
