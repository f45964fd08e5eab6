#include "shell.h"

#include <fnmatch.h>

/* Splits as a shell would, but expands nothing, and refuses what only a shell could do. */
static words split_command(th_call *call, const char *text) {
    words list = {0};
    char *out = th_alloc(call, strlen(text) + 1), *word = NULL, quote = '\0';
    for (const char *at = text; out && *at; at++) {
        if (quote != '\'' && at[0] == '\\' && at[1] == '\n') {
            at++;
            continue;
        }
        if (!quote && (*at == ' ' || *at == '\t' || (*at == '\n' && !at[strspn(at, " \t\n")]))) {
            out += word != NULL;
            word = NULL;
            continue;
        }
        if ((!quote && strchr(";|&<>`\n", *at)) ||
            (quote != '\'' && at[0] == '$' && at[1] == '(')) {
            th_fail(call,
                    "no shell runs this command, so \"%s\" would not work: run one program at a "
                    "time, or quote it",
                    *at == '\n' ? "\\n" : th_format(call, "%.*s", 1 + (*at == '$'), at));
            return (words){0};
        }
        if (!word)
            add_word(call, &list, word = out);
        if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? '\0' : *at);
        else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            *out++ = *++at;
        else
            *out++ = *at;
    }
    if (quote || !list.count)
        th_fail(call, quote ? "a quote is never closed" : "the command is empty");
    return quote ? (words){0} : list;
}

/* An entry is the words that a command must start with. A "*" matches no slash and no "..". */
static bool lists(th_call *call, words entries, words command) {
    for (size_t i = 0; i < entries.count; i++) {
        words entry = split_list(call, entries.items[i], " ");
        size_t same = 0;
        while (same < entry.count && same < command.count &&
               fnmatch(entry.items[same], command.items[same], FNM_PATHNAME | FNM_PERIOD) == 0)
            same++;
        if (same == entry.count)
            return true;
    }
    return has_word(entries, "*");
}

words permit_command(th_call *call, const char *text) {
    const char *texts[] = {th_setting(call, "allow", ""), th_about_call(call, "commands") ?: "*"};
    words allowed[] = {split_list(call, texts[0], ","), split_list(call, texts[1], ",")},
          command = {0};
    if (has_word(allowed[0], "*") && has_word(allowed[1], "*")) {
        ADD_WORDS(call, &command, "/bin/sh", "-c", text);
        return command;
    }
    command = split_command(call, text);
    for (size_t i = 2; command.count && i-- > 0;) {
        if (!lists(call, allowed[i], command)) {
            th_fail(call, "\"%.100s\" is not allowed here. The commands that are: %s",
                    command.items[0], allowed[i].count ? texts[i] : "none");
            return (words){0};
        }
    }
    return command;
}

/* Unless a later word pins down what it runs. */
static bool is_wide(words entry) {
    static const char *const wide[] = {"*sh",   "python*", "perl*",  "ruby*", "node*",   "php*",
                                       "lua*",  "*awk",    "env",    "xargs", "find",    "busybox",
                                       "npx",   "deno",    "bun",    "make",  "timeout", "nice",
                                       "nohup", "setsid",  "stdbuf", "sudo"};
    for (size_t i = 1; i < entry.count; i++)
        if (!strchr("-*", *entry.items[i]))
            return false;
    const char *program = entry.count ? entry.items[0] : "",
               *name = strrchr(program, '/') ? strrchr(program, '/') + 1 : program;
    if (strncmp(program, "/skills/", strlen("/skills/")) == 0 ||
        (entry.count == 1 && strcmp(program, "*") == 0))
        return false;
    for (size_t i = 0; i < sizeof wide / sizeof *wide; i++)
        if (fnmatch(wide[i], name, 0) == 0)
            return true;
    return fnmatch(program, "/usr/bin/env", 0) == 0 || fnmatch(program, "/bin/sh", 0) == 0;
}

void warn_of_wide_entries(th_call *call) {
    words entries = split_list(call, th_setting(call, "allow", NULL), ",");
    if (!entries.count)
        th_log(call, TH_LOG_WARNING, "setting.allow is empty, so no command can run");
    if (has_word(entries, "*") && is_sandbox(call, "none"))
        th_log(call, TH_LOG_WARNING, "it allows a full shell with no sandbox");
    for (size_t i = 0; i < entries.count; i++)
        if (is_wide(split_list(call, entries.items[i], " ")))
            th_log(call, TH_LOG_WARNING,
                   "%s can run any program, so listing it allows everything%s", entries.items[i],
                   is_sandbox(call, "none") ? "" : " inside the sandbox");
}
