#include "skills/load_tool.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pool.h"
#include "base/text.h"
#include "skills/files.h"
#include "toolkit/invoke.h"
#include "toolkit/result.h"

typedef struct {
    th_job job;
    th_invocation *invocation; /* NULL once cancelled */
    th_skill *skill;
    char *path, *place, *error;
    th_json *result;
} loading;

static bool may_use(const th_view *view, const th_skill *skill) {
    return !view->caller.skills || th_text_matches_any(view->caller.skills, skill->name);
}

static bool available(const th_tool *tool, const th_view *view) {
    TH_EACH (const th_skill, skill, &((const th_library *)tool->owner)->skills)
        if (may_use(view, skill))
            return true;
    return false;
}

static void write_element(th_buf *out, const char *tag, const char *text) {
    th_buf_printf(out, "<%s>", tag);
    for (; *text; text++) {
        const char *entity = *text == '&'   ? "&amp;"
                             : *text == '<' ? "&lt;"
                             : *text == '>' ? "&gt;"
                                            : NULL;
        if (entity)
            th_buf_puts(out, entity);
        else
            th_buf_putc(out, *text);
    }
    th_buf_printf(out, "</%s>\n", tag);
}

static void write_catalogue(const th_tool *tool, const th_view *view, th_buf *out) {
    const th_library *library = tool->owner;
    th_buf_puts(out, "<available_skills>\n");
    TH_EACH (const th_skill, skill, &library->skills) {
        if (!may_use(view, skill))
            continue;
        th_buf_puts(out, "<skill>\n");
        write_element(out, "name", skill->name);
        write_element(out, "description", skill->description);
        write_element(out, "skill-id", skill->name);
        th_buf_puts(out, "</skill>\n");
    }
    th_buf_puts(out, "</available_skills>");
}

/* An MCP server has no say in the system prompt, so the catalogue rides in the description. */
static void describe(const th_tool *tool, const th_view *view, th_json *definition) {
    if (view->caller.route == TH_ROUTE_AGENT)
        return;
    th_buf text = {0};
    th_buf_printf(&text, "%s\n\n", th_json_get_text(definition, "description"));
    write_catalogue(tool, view, &text);
    th_json_set(definition, "description", th_json_string(text.text));
    th_buf_free(&text);
}

static void work(th_job *job) {
    loading *l = TH_OWNER(job, loading, job);
    l->result = th_skill_load(l->skill, l->path, l->place, &l->error);
}

static void let_fade(loading *l) {
    char *note = th_sprintf(
        "[This text was removed to save space. To read it again, call load_skill_through_path with "
        "skillId \"%s\" and path \"%s\".]",
        l->skill->name, *l->path ? l->path : "SKILL.md");
    th_json_add_text(th_json_add(l->result, "_meta", th_json_object()), TH_META_FADES_TO, note);
    free(note);
}

static void done(th_job *job) {
    loading *l = TH_OWNER(job, loading, job);
    if (l->invocation && l->result && l->invocation->view.caller.route == TH_ROUTE_AGENT)
        let_fade(l);
    if (!l->invocation)
        th_json_free(l->result);
    else if (l->result)
        th_invocation_finish(l->invocation, l->result);
    else
        th_invocation_fail(l->invocation, TH_OUTCOME_ANSWERED, "%s", l->error);
    th_skill_release(l->skill);
    free(l->path);
    free(l->place);
    free(l->error);
    free(l);
}

static void refuse_unknown(th_invocation *invocation, const th_library *library, const char *id) {
    th_list names = {0};
    TH_EACH (const th_skill, skill, &library->skills)
        if (may_use(&invocation->view, skill))
            th_list_add(&names, skill->name);
    char *message = th_sprintf("there is no skill \"%.*s\"", TH_MAX_NAME_LENGTH, id);
    th_error_suggest(&message, id, &names);
    th_invocation_fail(invocation, TH_OUTCOME_BAD_ARGUMENTS, "%s", message);
    th_list_free(&names);
    free(message);
}

/* Where the first tool that can run the skill's scripts finds them; or NULL. */
static char *place_of(const th_view *view, const th_skill *skill) {
    char *folder = th_path_folder(skill->file), *place = NULL;
    TH_EACH (const th_entry, entry, &view->catalog->entries) {
        const th_tool *tool = entry->tool;
        char *path = !place && tool->sees_skills && th_view_allows(view, entry)
                         ? tool->ops->locate(tool, view, folder, skill->name)
                         : NULL;
        place = path ? th_sprintf("%s for %s", path, entry->name) : place;
        free(path);
    }
    free(folder);
    return place;
}

static void start(th_invocation *invocation) {
    const th_library *library = invocation->entry->tool->owner;
    const char *id = th_json_get_text(invocation->arguments, "skillId");
    th_skill *skill = th_library_find(library, id);
    if (!skill || !may_use(&invocation->view, skill)) {
        refuse_unknown(invocation, library, id);
        return;
    }
    loading *l = invocation->state = TH_NEW(loading);
    *l = (loading){.job = {.work = work, .done = done},
                   .invocation = invocation,
                   .skill = th_skill_hold(skill),
                   .place = place_of(&invocation->view, skill),
                   .path = th_strdup(th_json_get_text(invocation->arguments, "path") ?: "")};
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
                                    .instruct = write_catalogue,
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
    set->skill_folders = th_json_object();
    TH_EACH (const th_skill, skill, &library->skills) {
        char *folder = th_path_folder(skill->file);
        th_json_add_text(set->skill_folders, skill->name, folder);
        free(folder);
    }
    return set;
}
