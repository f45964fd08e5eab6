#ifndef TH_BASE_BASE64_H
#define TH_BASE_BASE64_H

#include "base/buf.h"

/* The caller frees the text. */
TH_NEVER_NULL char *th_base64_encode(const void *bytes, size_t length);

/* Adds the bytes, or returns false. White space is skipped. */
bool th_base64_decode(const char *text, th_buf *bytes);

#endif
