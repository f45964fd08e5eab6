#include "toolkit/slips.h"

#include "base/error.h"
#include "base/text.h"
#include "toolkit/rules.h"

/* What an operator may have meant as a guard, and is none. */
static void check_guards(th_catalog *catalog, const th_map *used_denials) {
    th_list names = {0};
    TH_EACH (const th_entry, entry, &catalog->entries) {
        th_list_add(&names, entry->name);
        const th_group *by_scope[2] = {NULL, NULL};
        TH_EACH (const th_group, group, &entry->groups)
            by_scope[group->scope] = group;
        if (by_scope[TH_SCOPE_META] && by_scope[TH_SCOPE_EXTERNAL])
            th_problems_add(&catalog->problems, false,
                            "the external group \"%s\" does not hide %s, because a model can equip "
                            "it through \"%s\"",
                            by_scope[TH_SCOPE_EXTERNAL]->name, entry->name,
                            by_scope[TH_SCOPE_META]->name);
    }
    TH_EACH (const char, glob, &catalog->options->deny) {
        const char *meant = th_map_get(used_denials, glob) ? NULL : th_text_nearest(glob, &names);
        if (meant)
            th_problems_add(&catalog->problems, true,
                            "the deny rule \"%s\" matches no tool" TH_HINT "did you mean \"%s\"?",
                            glob, meant);
    }
    th_list_free(&names);
    th_rules_check(catalog, &catalog->options->permissions.deny, &catalog->problems);
    th_rules_check(catalog, &catalog->options->permissions.ask, &catalog->problems);
    th_path_parameters_check(catalog, &catalog->problems);
}

static void check_skill(th_catalog *catalog, const th_card *card) {
    if (card->execution && !th_catalog_find(catalog, card->execution))
        th_problems_add(
            &catalog->problems, false,
            "the skill \"%s\" is not offered: there is no tool \"%s\" for its execution",
            card->name, card->execution);
    TH_EACH (const char, name, card->groups) {
        const th_group *group = th_catalog_group(catalog, name);
        if (!group || group->scope == TH_SCOPE_EXTERNAL)
            th_problems_add(&catalog->problems, false,
                            "the skill \"%s\" names the group \"%s\", which %s", card->name, name,
                            group ? "is external, so only `skills` in its own section can bind it"
                                  : "does not exist");
    }
}

static void check_binding(th_catalog *catalog, const th_group_options *group, const char *glob) {
    TH_EACH (const th_card, card, &catalog->skills->all)
        if (th_text_matches(glob, card->name))
            return;
    th_problems_add(&catalog->problems, false, "[group.%s]: \"%s\" matches no skill", group->name,
                    glob);
}

void th_catalog_find_slips(th_catalog *catalog, const th_map *used_denials) {
    check_guards(catalog, used_denials);
    TH_EACH (const th_card, card, &catalog->skills->all)
        check_skill(catalog, card);
    TH_EACH (const th_group_options, group, &catalog->options->groups)
        TH_EACH (const char, glob, &group->skills)
            check_binding(catalog, group, glob);
    const char *fallback = catalog->options->fallback_skill;
    if (fallback && !th_map_get(&catalog->skills->by_name, fallback))
        th_problems_add(&catalog->problems, false,
                        "fallback_skill names \"%s\", which is not a skill", fallback);
}
