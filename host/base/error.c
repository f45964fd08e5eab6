#include "base/error.h"

#include "base/buf.h"
#include "base/log.h"
#include "base/map.h"
#include "base/text.h"

enum { MAX_NAMES_IN_HINT = 20 };

void th_error_set(char **error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    th_replace(error, th_vsprintf(format, values));
    va_end(values);
}

void th_error_suggest(char **error, const char *typed, const th_list *known) {
    const char *nearest = th_text_nearest(typed, known);
    if (nearest) {
        th_error_set(error, "%s" TH_HINT "did you mean \"%s\"?", *error, nearest);
    } else if (known->count) {
        th_buf names = {0};
        th_buf_join(&names, known, MAX_NAMES_IN_HINT);
        th_error_set(error, "%s" TH_HINT "choose from %s", *error, names.text);
        th_buf_free(&names);
    }
}

void th_problems_add(th_list *problems, bool is_error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    th_problem *problem = TH_NEW(th_problem);
    *problem = (th_problem){is_error, th_vsprintf(format, values)};
    va_end(values);
    th_list_add(problems, problem);
}

void th_problems_log(const th_list *problems, const th_list *known) {
    th_map seen = {0};
    if (known)
        TH_EACH (th_problem, problem, known)
            th_map_put(&seen, problem->message, problem);
    TH_EACH (th_problem, problem, problems)
        if (!th_map_get(&seen, problem->message))
            th_warn("%s", problem->message);
    th_map_free(&seen);
}

void th_problems_clear(th_list *problems) {
    TH_EACH (th_problem, problem, problems)
        free(problem->message);
    th_list_free_all(problems);
}
