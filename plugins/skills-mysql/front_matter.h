/* Between a skill's columns and the front matter of its SKILL.md. */
#ifndef MYSQL_FRONT_MATTER_H
#define MYSQL_FRONT_MATTER_H

#include <toolhost/plugin.h>

/* Writes it, with both fences. The name and description win over those in `metadata`, which may be
 * NULL. If that is not a JSON object, it is logged and left out, as AgentScope does. */
void write_front_matter(th_call *call, FILE *out, const char *name, const char *description,
                        const char *metadata);

/* The keys of a JSON object besides name and description, with commas between; else NULL. */
const char *other_keys(th_call *call, const char *front_matter);

#endif
