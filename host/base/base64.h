#ifndef TH_BASE_BASE64_H
#define TH_BASE_BASE64_H

#include "base/mem.h"

/* The caller frees the text. */
TH_NEVER_NULL char *th_base64_encode(const void *bytes, size_t length);

#endif
