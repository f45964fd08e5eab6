#include "base/log.h"

#include "base/text.h"

#include <stdio.h>

static _Atomic th_level least_level = TH_LEVEL_INFO;

void th_log_set_level(th_level level) { least_level = level; }

th_level th_log_get_level(void) { return least_level; }

void th_log_at(th_level level, const char *format, ...) {
    static const char *const labels[] = {"debug: ", "info: ", "warning: ", "error: "};
    if (level < least_level)
        return;
    va_list values;
    va_start(values, format);
    char *message = th_vsprintf(format, values);
    va_end(values);

    th_buf line = {0};
    th_buf_puts(&line, labels[level]);
    th_text_add_printable(&line, message);
    th_buf_putc(&line, '\n');
    fputs(line.text, stderr);
    th_buf_free(&line);
    free(message);
}
