/* A file as a text column holds it: as it is, or as "base64:" and its encoding. */
#ifndef MYSQL_CONTENT_H
#define MYSQL_CONTENT_H

#include <toolhost/plugin.h>

/* Returns NULL, having failed the call, without memory. */
const char *encode_content(th_call *call, const void *bytes, size_t size);

/* Decodes in place, and returns the new size. What only starts like base64 stays as it is. */
size_t decode_content(char *content, size_t size);

#endif
