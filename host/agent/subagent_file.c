#include "agent/subagent.h"

#include "base/error.h"
#include "base/file.h"
#include "base/front_matter.h"
#include "base/text.h"
#include "toolkit/rules.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_text(const th_json *value, void *field, char **error) {
    const char *text = th_json_text(value);
    if (text)
        th_replace(field, th_text_trim(text, strlen(text)));
    return text || TH_FAIL(error, "it must be text" TH_HINT "put it in quotes");
}

/* "inherit" is how other programs' files say "the same model". */
static bool read_model(const th_json *value, void *field, char **error) {
    return th_text_is(th_json_text(value), "inherit") || read_text(value, field, error);
}

static bool read_count(const th_json *value, void *field, char **error) {
    return th_parse_count(th_json_text(value) ?: "", 1, field, error);
}

static bool read_number(const th_json *value, void *field, char **error) {
    const char *text = th_json_text(value) ?: "";
    if (!*text || th_number_length(text) != strlen(text))
        return TH_FAIL(error, "it must be a number, such as 0.2");
    th_json_free(*(th_json **)field);
    *(th_json **)field = th_json_number(text);
    return true;
}

static bool read_globs(const th_json *value, void *field, char **error) {
    TH_JSON_EACH (item, th_json_if_array(value))
        if (!read_globs(item, field, error))
            return false;
    if (th_json_text(value))
        return th_parse_globs(th_json_text(value), field, error);
    return th_json_is_array(value) || TH_FAIL(error, "it must be a list of names");
}

static bool read_rules(const th_json *value, void *field, char **error) {
    TH_JSON_EACH (item, th_json_if_array(value))
        if (!read_rules(item, field, error))
            return false;
    if (th_json_text(value))
        return th_rules_parse(th_json_text(value), field, error);
    return th_json_is_array(value) || TH_FAIL(error, "it must be a list of rules");
}

static bool read_commands(const th_json *value, void *field, char **error) {
    char **commands = field;
    th_replace(commands, th_sprintf("%s%s%s", *commands ?: "", *commands && **commands ? "," : "",
                                    th_json_text(value) ?: ""));
    TH_JSON_EACH (item, th_json_if_array(value))
        if (!read_commands(item, field, error))
            return false;
    return th_json_text(value) || th_json_is_array(value) ||
           TH_FAIL(error, "it must be a list of commands");
}

static bool refuse_widening(const th_json *value, void *field, char **error) {
    (void)value, (void)field;
    return TH_FAIL(
        error, "a sub-agent can only narrow what is permitted, with `ask`, `deny` and `commands`");
}

static const struct {
    const char *name;
    bool (*read)(const th_json *value, void *field, char **error);
    size_t offset;
} keys[] = {{"description", read_text, offsetof(th_subagent, description)},
            {"model", read_model, offsetof(th_subagent, persona.model)},
            {"steps", read_count, offsetof(th_subagent, persona.max_iters)},
            {"maxIters", read_count, offsetof(th_subagent, persona.max_iters)},
            {"max_iters", read_count, offsetof(th_subagent, persona.max_iters)},
            {"temperature", read_number, offsetof(th_subagent, persona.temperature)},
            {"tools", read_globs, offsetof(th_subagent, tools)},
            {"skills", read_globs, offsetof(th_subagent, skills)},
            {"ask", read_rules, offsetof(th_subagent, ask)},
            {"deny", read_rules, offsetof(th_subagent, deny)},
            {"disallowedTools", read_rules, offsetof(th_subagent, deny)},
            {"commands", read_commands, offsetof(th_subagent, commands)},
            {"allow", refuse_widening, 0},
            {"permissions", refuse_widening, 0}};

/* Other programs add keys of their own. But a slip for "tools" would give it every tool. */
static bool read_member(th_subagent *subagent, const th_json *member, char **error) {
    th_list known = {0};
    size_t i = 0;
    for (; i < TH_LENGTH(keys) && strcasecmp(keys[i].name, th_json_key(member)) != 0; i++)
        th_list_add(&known, keys[i].name);
    if (i < TH_LENGTH(keys) && !th_json_is_null(member) &&
        !keys[i].read(member, (char *)subagent + keys[i].offset, error)) {
        th_error_set(error, "%s: %s", keys[i].name, *error);
    } else if (i == TH_LENGTH(keys) && !th_text_is(th_json_key(member), "mode") &&
               th_text_nearest(th_json_key(member), &known)) {
        th_error_set(error, "unknown key \"%s\"", th_json_key(member));
        th_error_suggest(error, th_json_key(member), &known);
    }
    th_list_free(&known);
    return !*error;
}

static bool read_members(th_subagent *subagent, const th_json *front_matter, char **error) {
    TH_JSON_EACH (member, front_matter)
        if (!read_member(subagent, member, error))
            return false;
    if (!th_name_is_valid(subagent->persona.name))
        return TH_FAIL(error, "its name cannot be a tool's");
    return (subagent->description && *subagent->description) ||
           TH_FAIL(error,
                   "it has no description" TH_HINT
                   "add `description: ...` to its front matter; a model picks sub-agents by it");
}

th_subagent *th_subagent_parse(const char *path, const char *text, char **error) {
    const char *body = NULL, *name = th_path_name(path);
    th_json *front_matter = th_front_matter_parse(path, text, &body, error);
    if (!front_matter)
        return NULL;
    th_subagent *subagent = TH_NEW(th_subagent);
    subagent->persona.name = th_strndup(name, strlen(name) - strlen(".md"));
    subagent->persona.prompt = th_text_trim(body, strlen(body));
    bool ok = read_members(subagent, front_matter, error) || TH_FAIL(error, "%s: %s", path, *error);
    th_json_free(front_matter);
    if (ok)
        return subagent;
    th_subagent_free(subagent);
    return NULL;
}

void th_subagent_free(th_subagent *subagent) {
    free(subagent->persona.name);
    free(subagent->persona.prompt);
    free(subagent->persona.model);
    th_json_free(subagent->persona.temperature);
    free(subagent->description);
    th_list_free_all(&subagent->tools);
    th_list_free_all(&subagent->skills);
    th_list_free_all(&subagent->ask);
    th_list_free_all(&subagent->deny);
    free(subagent->commands);
    free(subagent);
}
