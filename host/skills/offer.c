/* Skills for MCP clients: each is a prompt, and its files are resources at skill://NAME/PATH. */
#include "skills/load_tool.h"

#include "base/pool.h"
#include "base/text.h"
#include "skills/files.h"
#include "toolkit/invoke.h"
#include "toolkit/result.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME "skill://"
#define LOADER "load_skill_through_path"

typedef struct {
    th_job job;
    th_invocation *invocation; /* NULL once cancelled */
    th_skill *skill;
    char *path;
    th_json *contents;
} reading;

static bool available(const th_tool *tool, const th_view *view) {
    if (tool->data)
        return th_skill_may_be_read(view, tool->data, NULL);
    TH_EACH (const th_card, card, &view->catalog->skills->all)
        if (th_skill_may_be_read(view, card, NULL))
            return true;
    return false;
}

static bool completes_nothing(th_invocation *invocation) {
    if (!th_text_is(invocation->method, "completion/complete"))
        return false;
    th_invocation_finish(invocation, th_json_literal("{\"completion\": {\"values\": []}}"));
    return true;
}

static void on_loaded(void *data, th_outcome outcome, th_json *result) {
    th_invocation *outer = data;
    if (th_result_is_error(result)) {
        th_invocation_end(outer, outcome, result);
        return;
    }
    const char *request =
        th_json_get_text(th_json_get(outer->arguments, "arguments"), "request") ?: "";
    char *text = th_result_to_text(result);
    th_replace(&text, th_sprintf("%s%s%s", text, *request ? "\n\nThe request: " : "", request));
    th_json *prompt = th_json_literal("{\"messages\": [{\"role\": \"user\"}]}");
    th_json_add(th_json_first(th_json_get(prompt, "messages")), "content",
                th_result_text_part(text));
    th_json_free(result);
    free(text);
    th_invocation_finish(outer, prompt);
}

/* Through the tool, so that the same rules, hooks and equipping apply. */
static void start_prompt(th_invocation *outer) {
    if (completes_nothing(outer))
        return;
    th_request request = {.caller = outer->view.caller,
                          .name = LOADER,
                          .arguments = th_json_object(),
                          .meta = outer->meta,
                          .unequipped_too = true,
                          .listener = {.done = on_loaded, .data = outer}};
    th_json_add_text(request.arguments, "skillId", outer->entry->tool->name);
    th_invocation *inner = th_invoke(outer->toolkit, &request);
    if (inner)
        outer->state = inner;
}

static void cancel_prompt(th_invocation *outer) { th_invocation_cancel(outer->state); }

static void read_file(th_job *job) {
    reading *r = TH_OWNER(job, reading, job);
    r->contents = th_skill_read_resource(r->skill, r->path);
}

static void refuse(th_invocation *invocation) {
    th_invocation_end(invocation, TH_OUTCOME_NO_SUCH_TOOL,
                      th_result_error("there is no such resource"));
}

static void was_read(th_job *job) {
    reading *r = TH_OWNER(job, reading, job);
    if (r->invocation && r->contents) {
        th_json *result = th_json_object();
        th_json_add_text(
            th_json_push(th_json_add(result, "contents", th_json_array()), r->contents), "uri",
            th_json_get_text(r->invocation->arguments, "uri"));
        th_invocation_finish(r->invocation, result);
    } else if (r->invocation) {
        refuse(r->invocation);
    } else {
        th_json_free(r->contents);
    }
    th_skill_release(r->skill);
    free(r->path);
    free(r);
}

static void start_read(th_invocation *invocation) {
    if (completes_nothing(invocation))
        return;
    const char *rest =
                   strstr(th_json_get_text(invocation->arguments, "uri"), SCHEME) + strlen(SCHEME),
               *slash = strchrnul(rest, '/');
    char *name = th_strndup(rest, (size_t)(slash - rest));
    th_replace(&name, th_must(evhttp_uridecode(name, false, NULL)));
    const th_card *card = th_map_get(&invocation->view.catalog->skills->by_name, name);
    free(name);
    char *path = th_must(evhttp_uridecode(slash + !!*slash, false, NULL));
    if (!card || !th_skill_may_be_read(&invocation->view, card, path)) {
        free(path);
        refuse(invocation);
        return;
    }
    reading *r = invocation->state = TH_NEW(reading);
    *r = (reading){
        {.work = read_file, .done = was_read}, invocation, th_skill_hold(card->data), path, NULL};
    th_pool_submit(invocation->toolkit->loop->pool, &r->job);
}

static void cancel_read(th_invocation *invocation) {
    ((reading *)invocation->state)->invocation = NULL;
}

static const th_tool_ops prompt_ops = {.available = available,
                                       .start = start_prompt,
                                       .cancel = cancel_prompt},
                         resource_ops = {
                             .available = available, .start = start_read, .cancel = cancel_read};

static void add_file(th_toolset *set, th_card *card, const char *path, const char *description) {
    char *name = th_sprintf("%s/%s", card->name, path), *parts = th_strdup(path),
         *encoded = th_must(evhttp_uriencode(card->name, -1, false));
    th_buf uri = {0};
    th_buf_printf(&uri, SCHEME "%s", encoded);
    for (char *rest = parts, *part; (part = strsep(&rest, "/"));) {
        th_replace(&encoded, th_must(evhttp_uriencode(part, -1, false)));
        th_buf_printf(&uri, "/%s", encoded);
    }
    th_json *resource = th_json_object();
    th_json_add_text(resource, "uri", uri.text);
    th_json_add_text(resource, "name", name);
    th_json_add_text(resource, "description", description);
    th_toolset_offer(set, TH_FEATURE_RESOURCE, resource, &resource_ops, card);
    th_buf_free(&uri);
    free(name);
    free(parts);
    free(encoded);
}

void th_skills_offer(th_toolset *set, const th_library *library) {
    TH_EACH (th_card, card, &library->cards.all) {
        th_json *prompt = th_json_literal(
            "{\"arguments\": [{\"name\": \"request\", \"description\": \"What to do with it\"}]}");
        th_json_add_text(prompt, "name", card->name);
        th_json_add_text(prompt, "description", card->description);
        th_toolset_offer(set, TH_FEATURE_PROMPT, prompt, &prompt_ops, card);
        add_file(set, card, "SKILL.md", card->description);
        TH_EACH (const char, path, &((const th_skill *)card->data)->files)
            add_file(set, card, path, NULL);
    }
    th_toolset_offer(set, TH_FEATURE_TEMPLATE,
                     th_json_literal("{\"uriTemplate\": \"" SCHEME
                                     "{name}/{+path}\", \"name\": \"A skill's file\"}"),
                     &resource_ops, NULL);
}
