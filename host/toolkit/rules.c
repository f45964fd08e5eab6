#include "toolkit/rules.h"

#include "base/error.h"

#include "base/number.h"
#include "base/text.h"
#include "toolkit/arguments.h"
#include "toolkit/command_rules.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
    return !strpbrk(r.tool, "*?[") && !th_schema_may_have(schema_of(entry), r.parameter);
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

static bool value_matches(rule r, const th_json *value, const th_attempt *attempt, bool is_guard) {
    int64_t whole = 0;
    char *text = th_json_to_int64(value, &whole) ? th_strdup(th_number_from_int64(whole).text)
                                                 : th_json_to_text(value);
    bool is_command = strcasecmp(r.parameter, "command") == 0, matches;
    if (th_attempt_has_path(attempt, r.parameter))
        matches = th_attempt_path_matches(attempt, r.value, text, is_guard);
    else if (is_guard)
        matches = th_words_may_match(r.value, text) ||
                  (is_command && th_command_may_match(r.value, text));
    else
        matches = is_command ? th_command_surely_matches(r.value, text)
                             : fnmatch(r.value, text, FNM_NOESCAPE) == 0;
    free(text);
    return matches;
}

static bool arguments_match(rule r, const th_attempt *attempt, bool is_guard) {
    if (misnames_parameter(r, attempt->entry))
        return is_guard;
    th_list values = {0};
    th_arguments_collect(attempt->arguments, schema_of(attempt->entry), r.parameter, &values);
    size_t matching = 0;
    TH_EACH (const th_json, value, &values)
        matching += value_matches(r, value, attempt, is_guard);
    bool matches = matching && (is_guard || matching == values.count);
    th_list_free(&values);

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
