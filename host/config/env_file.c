#include "config/env_file.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "config/config.h"

#include <string.h>

/* Returns what follows the closing quote, which may be lines later, or NULL if there is none. */
static const char *read_quoted(const char *at, th_buf *value) {
    char quote = *at++;
    for (; *at && *at != quote; at++) {
        bool is_escape = quote == '"' && *at == '\\' && at[1] && strchr("n\"\\", at[1]);
        at += is_escape;
        th_buf_add(value, is_escape && *at == 'n' ? "\n" : at, 1);
    }
    return *at ? at + 1 : NULL;
}

/* Returns the end of its last line, or NULL if its quotes are wrong. */
static const char *read_value(const char *at, char **value) {
    const char *start = at + strspn(at, " \t"), *end = strchrnul(at, '\n');
    if (*start != '"' && *start != '\'') {
        const char *comment = at;
        while (comment < end && !(*comment == '#' && strchr(" \t", comment[-1])))
            comment++;
        *value = th_text_trim(at, (size_t)(comment - at));
        return end;
    }
    th_buf text = {0};
    const char *rest = read_quoted(start, &text);
    *value = th_buf_take(&text);
    return rest && strchr("#\n", rest[strspn(rest, " \t")]) ? strchrnul(rest, '\n') : NULL;
}

static const char *read_line(const char *line, th_json *variables) {
    line += strspn(line, " \t");
    line += th_text_starts(line, "export ") ? strlen("export ") : 0;
    const char *equals = line + strcspn(line, "=\n");
    if (*equals != '=' || *line == '#')
        return strchrnul(line, '\n');
    char *name = th_text_trim(line, (size_t)(equals - line)), *value = NULL;
    const char *end = read_value(equals + 1, &value);
    th_json_set(variables, name, th_json_string(value));
    free(name);
    free(value);
    return end;
}

th_json *th_env_file_read(const char *path, char **error) {
    char *text = th_file_read_text(path, TH_MAX_CONFIG_SIZE, error);
    th_json *variables = text ? th_json_object() : NULL;
    for (const char *line = text, *end; line && *line; line = end + (*end == '\n')) {
        if ((end = read_line(line, variables)))
            continue;
        th_error_set(error, "%s:%zu: a value that starts with a quote must end with one", path,
                     th_text_line_at(text, (size_t)(line - text)));
        th_json_free(variables);
        variables = NULL;
        break;
    }
    free(text);
    return variables;
}
