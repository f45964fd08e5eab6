/* The parts of a URL, in a call's memory. */
#ifndef PLUGINS_URL_H
#define PLUGINS_URL_H

#include <toolhost/plugin.h>

#include <ctype.h>
#include <stdlib.h>

/* Undoes %XX, except %00, which would cut the text short. NULL for nothing. */
static inline const char *decode(th_call *call, const char *start, const char *end) {
    char *text = start < end ? th_alloc(call, (size_t)(end - start) + 1) : NULL;
    for (char *to = text; to && start < end; to++) {
        bool escaped = *start == '%' && end - start > 2 && isxdigit((unsigned char)start[1]) &&
                       isxdigit((unsigned char)start[2]);
        long byte = escaped ? strtol((char[]){start[1], start[2], '\0'}, NULL, 16) : 0;
        *to = (char)(byte ?: *start);
        start += byte ? 3 : 1;
    }
    return text;
}

#endif
