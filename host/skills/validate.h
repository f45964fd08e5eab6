/* A skill against the Agent Skills specification, which is stricter than the loader. */
#ifndef TH_SKILLS_VALIDATE_H
#define TH_SKILLS_VALIDATE_H

#include "skills/skill.h"

/* Blocks. Adds a th_problem for each breach, and as a warning, for what it only advises. */
void th_skill_validate(const th_skill *skill, th_list *problems);

#endif
