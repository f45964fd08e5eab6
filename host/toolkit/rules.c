#include "toolkit/rules.h"

#include "base/error.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "toolkit/arguments.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Our own config is here too, since an edit to it can start any program. */
static const char *const usual_files[] = {
    ".env*",   ".netrc",        ".npmrc",      ".pypirc",      ".gitconfig",   ".gitmodules",
    ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".profile",     ".zshrc",
    ".zshenv", ".zprofile",     ".zlogin",     "config.fish",  "toolhost.ini", "tools.json"};
static const char *const usual_folders[] = {".git", ".ssh", ".vscode", ".idea"};

typedef struct {
    char *tool, *parameter, *value; /* the last two are NULL together */
} rule;

static rule split(const char *text) {
    const char *open = strchr(text, '('), *equals = open ? strchr(open, '=') : NULL;
    if (!equals || !th_text_ends(text, ")"))
        return (rule){th_strdup(text), NULL, NULL};
    return (rule){th_text_trim(text, (size_t)(open - text)),
                  th_text_trim(open + 1, (size_t)(equals - open - 1)),
                  th_text_trim(equals + 1, strlen(equals + 1) - 1)};
}

static void clear(rule r) {
    free(r.tool);
    free(r.parameter);
    free(r.value);
}

bool th_rules_parse(const char *text, th_list *rules, char **error) {
    for (size_t length, depth = 0; *text; text += length + (text[length] == ',')) {
        for (length = 0; text[length] && (text[length] != ',' || depth); length++)
            depth += text[length] == '(' ? 1 : text[length] == ')' && depth ? (size_t)-1 : 0;
        char *typed = th_text_trim(text, length);
        rule r = split(typed);
        bool is_blank = !*typed;
        bool is_sound = *r.tool && !strpbrk(r.tool, " \t;\"'()=") && !strstr(r.tool, "\uFF0C") &&
                        !strstr(r.tool, "\u3001") && !strstr(r.tool, "\uFF08") &&
                        (!r.parameter || (*r.parameter && !strchr("\"'", *r.value ?: ' ')));
        if (is_sound)
            th_list_add(rules, th_strdup(typed));
        else if (!is_blank)
            th_error_set(error,
                         "\"%.80s\" is not one rule" TH_HINT
                         "write a, b_*, c(parameter=value*) with commas between, and no quotes",
                         typed);
        clear(r);
        free(typed);
        if (*error)
            return false;
    }
    return true;
}

static const th_json *schema_of(const th_entry *entry) {
    return th_json_get(entry->tool->definition, "inputSchema");
}

/* A rule for one tool by name, about a parameter that it does not have, can only be a slip. */
static bool misnames_parameter(rule r, const th_entry *entry) {
    char *top = th_strndup(r.parameter, strcspn(r.parameter, "."));
    bool is_slip = !strpbrk(r.tool, "*?[") &&
                   th_json_first(th_json_get(schema_of(entry), "properties")) &&
                   !th_parameter_schema(schema_of(entry), top);
    free(top);
    return is_slip;
}

void th_rules_check(const th_catalog *catalog, const th_list *rules, th_list *problems) {
    th_list names = {0};
    TH_EACH (const th_entry, entry, &catalog->entries)
        th_list_add(&names, entry->name);
    TH_EACH (const char, text, rules) {
        rule r = split(text);
        bool is_used = false;
        TH_EACH (const th_entry, entry, &catalog->entries) {
            is_used |= th_entry_matches_rule(entry, r.tool);
            if (rules == &catalog->options->permissions.ask &&
                entry->source_kind == TH_SOURCE_BUILTIN && strcasecmp(entry->name, r.tool) == 0)
                th_problems_add(problems, true,
                                "%s is built in, so it never asks" TH_HINT
                                "deny it, or ask about the tools that it leads to",
                                entry->name);
            if (r.parameter && th_entry_matches_rule(entry, r.tool) && misnames_parameter(r, entry))
                th_problems_add(
                    problems, true,
                    "%s has no parameter \"%s\", so the rule about it holds for every call",
                    entry->name, r.parameter);
        }
        const char *meant = is_used ? NULL : th_text_nearest(r.tool, &names);
        if (meant)
            th_problems_add(problems, true,
                            "the rule \"%s\" matches no tool" TH_HINT "did you mean \"%s\"?",
                            r.tool, meant);
        clear(r);
    }
    th_list_free(&names);
}

bool th_rules_forbid(const th_list *rules, const th_entry *entry) {
    for (size_t i = 0; rules && i < rules->count; i++)
        if (!strchr(rules->items[i], '(') && th_entry_matches_rule(entry, rules->items[i]))
            return true;
    return false;
}

/* Adds the values at "a.b", through any arrays. One that is left out counts as its default. */
static void collect(const th_json *value, const th_json *schema, const char *path, th_list *found) {
    if (!value || th_json_is_null(value))
        value = th_json_get(schema, "default");
    TH_JSON_EACH (item, th_json_if_array(value))
        collect(item, th_json_get(schema, "items"), path, found);
    if (!value || th_json_is_array(value))
        return;
    if (!*path) {
        th_list_add(found, value);
        return;
    }
    char *key = th_strndup(path, strcspn(path, "."));
    collect(th_json_get(value, key), th_parameter_schema(schema, key),
            path + strlen(key) + (path[strlen(key)] == '.'), found);
    free(key);
}

static void list_path_parameters(const th_attempt *attempt, th_list *names) {
    TH_EACH (const char, name, &attempt->entry->tool->paths.parameters)
        th_list_add(names, name);
    TH_EACH (const char, both, &attempt->view->catalog->options->permissions.paths.parameters) {
        for (const char *dot = both; (dot = strchr(dot + 1, '.'));) {
            char *tool = th_strndup(both, (size_t)(dot - both));
            if (th_entry_matches_rule(attempt->entry, tool))
                th_list_add(names, dot + 1);
            free(tool);
        }
    }
}

static char *real_path(const th_attempt *attempt, const char *path) {
    const th_tool *tool = attempt->entry->tool;
    char *place = tool->ops->locate ? tool->ops->locate(tool, attempt->view, path, NULL) : NULL;
    th_replace(&place, th_path_canonical(place ?: path));
    return place;
}

/* As a shell would read it, more or less: without quotes, and with one space between words. */
static char *plain_words(const char *text) {
    th_buf out = {0};
    for (; *text; text++)
        if (!strchr("\"'\\", *text))
            th_buf_putc(&out, *text);
    char *plain = th_text_excerpt(th_buf_text(&out), SIZE_MAX / 2);
    th_buf_free(&out);
    return plain;
}

/* The glob's own folders may be links, or be as the tool names them. */
static bool leads_to(const char *glob, const char *real, const th_attempt *attempt) {
    size_t fixed = strcspn(glob, "*?[");
    const char *slash = glob[fixed] ? memrchr(glob, '/', fixed) : glob + fixed;
    char *folder = slash ? th_strndup(glob, (size_t)(slash - glob) + 1) : th_strdup(".");
    th_replace(&folder, real_path(attempt, folder));
    const char *rest = th_text_starts(real, folder) ? real + strlen(folder) : NULL;
    free(folder);
    return rest &&
           (slash ? th_text_matches(slash, rest) : *rest == '/' && th_text_matches(glob, rest + 1));
}

static bool value_matches(const char *glob, const th_json *value, const th_attempt *attempt,
                          bool is_path, bool is_guard) {
    int64_t whole = 0;
    char *text = th_json_to_int64(value, &whole) ? th_strdup(th_number_from_int64(whole).text)
                                                 : th_json_to_text(value);
    char *meant = is_path    ? real_path(attempt, text)
                  : is_guard ? plain_words(text)
                             : th_strdup(text);
    bool matches = is_guard ? th_text_matches(glob, text) || th_text_matches(glob, meant) ||
                                  (is_path && leads_to(glob, meant, attempt))
                            : fnmatch(glob, meant, FNM_NOESCAPE) == 0;
    free(text);
    free(meant);
    return matches;
}

static bool arguments_match(rule r, const th_attempt *attempt, bool is_guard) {
    if (misnames_parameter(r, attempt->entry))
        return is_guard;
    th_list values = {0}, paths = {0};
    collect(attempt->arguments, schema_of(attempt->entry), r.parameter, &values);
    list_path_parameters(attempt, &paths);
    size_t matching = 0;
    TH_EACH (const th_json, value, &values)
        matching +=
            value_matches(r.value, value, attempt, th_list_has_text(&paths, r.parameter), is_guard);
    bool matches = matching && (is_guard || matching == values.count);
    th_list_free(&values);
    th_list_free(&paths);
    return matches;
}

const char *th_rules_find(const th_list *rules, const th_attempt *attempt, bool is_guard) {
    for (size_t i = 0; rules && i < rules->count; i++) {
        rule r = split(rules->items[i]);
        bool matches = th_entry_matches_rule(attempt->entry, r.tool) &&
                       (!r.parameter || arguments_match(r, attempt, is_guard));
        clear(r);
        if (matches)
            return rules->items[i];
    }
    return NULL;
}

/* A glob with a slash is for the whole path so far. */
static bool is_named(const th_list *const lists[3], const char *path) {
    for (size_t i = 0; i < 3; i++)
        TH_EACH (const char, glob, lists[i])
            if (th_text_matches(glob, strchr(glob, '/') ? path : th_path_name(path)))
                return true;
    return false;
}

static bool is_sensitive(const th_attempt *attempt, const char *path) {
    const th_path_rules *own = &attempt->entry->tool->paths,
                        *all = &attempt->view->catalog->options->permissions.paths;
    const th_list *const files[] = {&(th_list){(void **)usual_files, TH_LENGTH(usual_files), 0},
                                    &own->files, &all->files};
    const th_list *const folders[] = {
        &(th_list){(void **)usual_folders, TH_LENGTH(usual_folders), 0}, &own->folders,
        &all->folders};
    bool found = is_named(files, path);
    char *part = th_strdup(path);
    for (char *slash = strchr(part, '\0'); !found && slash; slash = strrchr(part, '/')) {
        *slash = '\0';
        found = is_named(folders, part);
    }
    free(part);
    return found;
}

/* Both as it is typed and as it leads, since ".env" may be a link to a file of any name. */
char *th_attempt_sensitive_path(const th_attempt *attempt) {
    th_list names = {0}, values = {0};
    list_path_parameters(attempt, &names);
    TH_EACH (const char, name, &names)
        collect(attempt->arguments, schema_of(attempt->entry), name, &values);
    char *found = NULL;
    TH_EACH (const th_json, value, &values) {
        if (found || !th_json_text(value))
            continue;
        found = real_path(attempt, th_json_text(value));
        if (!is_sensitive(attempt, found) && !is_sensitive(attempt, th_json_text(value)))
            th_replace(&found, NULL);
    }
    th_list_free(&names);
    th_list_free(&values);
    return found;
}
