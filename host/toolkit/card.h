/* What the toolkit knows of a skill. All of it lives as long as the toolset that has it. */
#ifndef TH_TOOLKIT_CARD_H
#define TH_TOOLKIT_CARD_H

#include "base/list.h"
#include "base/map.h"

typedef struct {
    const char *name, *description, *file, *folder;
    const char *requirement, *effect, *execution; /* any may be NULL */
    const th_list *groups;                        /* names: it equips them when it is loaded */
    th_list needs, needed_by; /* th_card, however indirectly; `needs` has the deepest first */
    void *data;
} th_card;

typedef struct {
    th_list all; /* th_card, the most important first */
    th_map by_name;
} th_cards;

#endif
