/* The functions of th_repository_def. Each makes a connection of its own. */
#ifndef MYSQL_REPOSITORY_H
#define MYSQL_REPOSITORY_H

#include <toolhost/plugin.h>

const char *fetch_skills(th_call *call, const char *known, th_skill_sink *sink);
void push_skill(th_call *call, const th_skill_draft *skill);
void remove_skill(th_call *call, const char *name);
const char *read_history(th_call *call, const char *name);

#endif
