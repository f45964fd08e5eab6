/* The skills that exist at one moment. Immutable and counted, so any thread may hold it. */
#ifndef TH_SKILLS_LIBRARY_H
#define TH_SKILLS_LIBRARY_H

#include "base/map.h"
#include "skills/skill.h"

typedef struct {
    char *name, *folder;
    bool optional; /* it is no fault if the folder is missing */
} th_repository;

typedef struct {
    atomic_size_t references;
    th_list skills; /* th_skill: those that are offered, by name */
    th_list seen;   /* th_skill: those, the overridden and the broken, in the order of the scan */
    th_map by_name, by_file;
} th_library;

/* Blocks. A later repository overrides an earlier one. What is unchanged since `previous`, which
 * may be NULL, is not read again. Adds a th_problem for each thing that it had to skip. */
th_library *th_library_scan(const th_list *repositories, const th_library *previous,
                            th_list *problems);
bool th_library_equals(const th_library *library, const th_library *other);

th_library *th_library_hold(th_library *library);
/* Accepts NULL. */
void th_library_release(th_library *library);

/* By name, or by AgentScope's `name_source`. Returns NULL if there is none. */
th_skill *th_library_find(const th_library *library, const char *id);

#endif
