#include "base/base64.h"

#include <openssl/evp.h>

char *th_base64_encode(const void *bytes, size_t length) {
    unsigned char *text = th_calloc((length + 2) / 3 * 4 + 1, 1);
    EVP_EncodeBlock(text, bytes, (int)length);
    return (char *)text;
}
