#include "skills/load_tool.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pool.h"
#include "base/text.h"
#include "skills/catalogue.h"
#include "skills/files.h"
#include "toolkit/invoke.h"
#include "toolkit/result.h"
#include "toolkit/rules.h"
#include <strings.h>

typedef struct {
    th_job job;
    th_invocation *invocation; /* NULL once cancelled */
    th_library *library;
    th_list cards, places; /* the skill, and with its instructions, those that it needs */
    char *path, *error;
    th_json *result;
} loading;

static bool available(const th_tool *tool, const th_view *view) {
    (void)tool;
    return th_view_has_skills(view);
}

static void instruct(const th_tool *tool, const th_view *view, th_buf *out) {
    (void)tool;
    th_catalogue_write(view, out);
}

/* An MCP server has no say in the system prompt, so the catalogue rides in the description. */
static void describe(const th_tool *tool, const th_view *view, th_json *definition) {
    if (view->caller.route == TH_ROUTE_AGENT)
        return;
    th_buf text = {0};
    th_buf_printf(&text, "%s\n\n", th_json_get_text(definition, "description"));
    instruct(tool, view, &text);
    th_json_set(definition, "description", th_json_string(text.text));
    th_buf_free(&text);
}

static void work(th_job *job) {
    loading *l = TH_OWNER(job, loading, job);
    TH_EACH (const th_card, card, &l->cards) {
        th_json *result =
            l->error ? NULL
                     : th_skill_load(card->data, l->path, l->places.items[card_index], &l->error);
        if (!l->result) {
            l->result = result;
        } else if (result) {
            th_json_push(th_json_get(l->result, "content"),
                         th_result_text_part("\nIt builds on this one:"));
            th_json_push(th_json_get(l->result, "content"),
                         th_json_copy(th_json_first(th_json_get(result, "content"))));
            th_json_free(result);
        }
    }
}

/* A skill's own text cannot equip an external group, but the operator's binding can. */
static bool is_bound(const th_view *view, const th_group *group, const th_card *card) {
    TH_EACH (const char, name, card->groups)
        if (strcasecmp(name, group->name) == 0 && th_view_can_equip(view, group))
            return true;
    return group->options && th_view_allows_group(view, group) &&
           th_text_matches_any(&group->options->skills, card->name);
}

/* Adds its tools to `entries`. Returns whether the session has changed. */
static bool equip(const th_view *view, const th_card *card, th_list *entries) {
    th_session *session = view->caller.session;
    const th_entry *own = card->execution ? th_catalog_find(view->catalog, card->execution) : NULL;
    bool changed = own && session && th_session_equip_tool(session, own);
    if (own && !th_list_has(entries, own))
        th_list_add(entries, own);
    TH_EACH (const th_group, group, &view->catalog->groups) {
        if (!is_bound(view, group, card))
            continue;
        changed |=
            session &&
            th_session_equip(group->scope == TH_SCOPE_EXTERNAL ? th_session_root(session) : session,
                             group, true);
        TH_EACH (const th_entry, entry, &group->members)
            if (th_view_allows(view, entry) && !th_list_has(entries, entry))
                th_list_add(entries, entry);
    }
    return changed;
}

static void equip_all(loading *l) {
    const th_view *view = &l->invocation->view;
    th_list entries = {0};
    bool changed = false;
    TH_EACH (const th_card, card, &l->cards)
        changed |= equip(view, card, &entries);
    th_buf text = {0};
    th_buf_puts(&text, "\nIts tools, which you can now call:");
    TH_EACH (const th_entry, entry, &entries)
        th_view_write_tool(view, entry, &text);
    if (entries.count)
        th_json_push(th_json_get(l->result, "content"), th_result_text_part(text.text));
    if (changed)
        th_session_changed(view->caller.session);
    th_buf_free(&text);
    th_list_free(&entries);
}

static void tell_the_agent(loading *l) {
    const char *name = ((const th_card *)l->cards.items[0])->name;
    char *note = th_sprintf(
        "[This text was removed to save space. To read it again, call load_skill_through_path with "
        "skillId \"%s\" and path \"%s\".]",
        name, *l->path ? l->path : "SKILL.md");
    th_json *meta = th_json_add(l->result, "_meta", th_json_object());
    th_json_add_text(meta, TH_META_FADES_TO, note);
    th_json_add_text(meta, TH_META_SKILL, name);
    free(note);
}

static void done(th_job *job) {
    loading *l = TH_OWNER(job, loading, job);
    if (l->invocation && !l->error) {
        if (th_skill_path_is_instructions(l->path))
            equip_all(l);
        if (l->invocation->view.caller.route == TH_ROUTE_AGENT)
            tell_the_agent(l);
        th_invocation_finish(l->invocation, l->result);
    } else {
        th_json_free(l->result);
        if (l->invocation)
            th_invocation_fail(l->invocation, TH_OUTCOME_ANSWERED, "%s", l->error);
    }
    th_library_release(l->library);
    th_list_free(&l->cards);
    th_list_free_all(&l->places);
    free(l->path);
    free(l->error);
    free(l);
}

bool th_skill_may_be_read(const th_view *view, const th_card *card, const char *path) {
    const th_entry *loader = th_catalog_find(view->catalog, "load_skill_through_path");
    if (!loader || !th_view_allows(view, loader) || th_view_skill_bar(view, card))
        return false;
    th_json *arguments = th_json_object();
    th_json_add_text(arguments, "skillId", card->name);
    char *folded = path ? th_path_fold(path) : NULL;
    th_json_add_text(arguments, "path", folded ? folded + (*folded == '/') : NULL);
    free(folded);
    th_attempt attempt = {view, loader, arguments};
    bool may = !th_rules_find(&view->catalog->options->permissions.deny, &attempt, true) &&
               !th_rules_find(view->caller.deny, &attempt, true);
    th_json_free(arguments);
    return may;
}

static void refuse_unknown(th_invocation *invocation, const char *id) {
    th_list names = {0};
    TH_EACH (const th_card, card, &invocation->view.catalog->skills->all)
        if (!th_view_skill_bar(&invocation->view, card))
            th_list_add(&names, card->name);
    char *message = th_sprintf("there is no skill \"%.*s\"", TH_MAX_NAME_LENGTH, id);
    th_error_suggest(&message, id, &names);
    th_invocation_fail(invocation, TH_OUTCOME_BAD_ARGUMENTS, "%s", message);
    th_list_free(&names);
    free(message);
}

/* Where the first tool that can run the skill's scripts finds them; or NULL. */
static char *place_of(const th_view *view, const th_card *card) {
    char *place = NULL;
    TH_EACH (const th_entry, entry, &view->catalog->entries) {
        const th_tool *tool = entry->tool;
        char *path = !place && tool->sees_skills && th_view_allows(view, entry)
                         ? tool->ops->locate(tool, view, card->folder, card->name)
                         : NULL;
        place = path ? th_sprintf("%s for %s", path, entry->name) : place;
        free(path);
    }
    return place;
}

static void start(th_invocation *invocation) {
    th_library *library = invocation->entry->tool->owner;
    const char *id = th_json_get_text(invocation->arguments, "skillId");
    const th_card *card = th_library_find(library, id);
    if (!card || !th_skill_may_be_read(&invocation->view, card,
                                       th_json_get_text(invocation->arguments, "path"))) {
        refuse_unknown(invocation, id);
        return;
    }
    loading *l = invocation->state = TH_NEW(loading);
    *l = (loading){.job = {.work = work, .done = done},
                   .invocation = invocation,
                   .library = th_library_hold(library),
                   .path = th_strdup(th_json_get_text(invocation->arguments, "path") ?: "")};
    th_list_add(&l->cards, card);
    TH_EACH (const th_card, needed, &card->needs)
        if (th_skill_path_is_instructions(l->path))
            th_list_add(&l->cards, needed);
    TH_EACH (const th_card, each, &l->cards)
        th_list_add(&l->places, place_of(&invocation->view, each));
    th_pool_submit(invocation->toolkit->loop->pool, &l->job);
}

static void cancel(th_invocation *invocation) {
    if (invocation->state)
        ((loading *)invocation->state)->invocation = NULL;
}

static void release(void *library) { th_library_release(library); }

th_toolset *th_skill_toolset_new(th_library *library) {
    static const th_tool_ops ops = {.checked = true,
                                    .available = available,
                                    .describe = describe,
                                    .instruct = instruct,
                                    .start = start,
                                    .cancel = cancel};
    th_toolset *set = th_toolset_new(release, th_library_hold(library));
    th_json *definition = th_json_literal(
        "{\"name\": \"load_skill_through_path\","
        " \"description\": \"Load a skill's instructions, or one of its files. When a request fits "
        "a skill's description, load that skill first and follow it.\","
        " \"inputSchema\": {\"type\": \"object\", \"properties\": {"
        "   \"skillId\": {\"type\": \"string\", \"description\": \"The skill's skill-id\"},"
        "   \"path\": {\"type\": \"string\", \"default\": \"SKILL.md\","
        "     \"description\": \"A file that the instructions list\"}},"
        "  \"required\": [\"skillId\"], \"additionalProperties\": false},"
        " \"annotations\": {\"readOnlyHint\": true}}");
    th_toolset_add(set, definition, &ops, NULL);
    set->skills = &library->cards;
    th_skills_offer(set, library);
    return set;
}
