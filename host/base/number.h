/* Exact conversions between JSON number tokens and C numbers, whatever locale a plugin has set. */
#ifndef TH_BASE_NUMBER_H
#define TH_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the JSON number that `text` starts with, or 0. */
size_t th_number_length(const char *text);

/* Any value of int64_t or uint64_t. */
typedef struct {
    bool negative;
    uint64_t magnitude;
} th_integer;

typedef enum { TH_INTEGER_OK, TH_INTEGER_FRACTION, TH_INTEGER_TOO_BIG } th_integer_status;

/* Reads a valid token. As in JSON Schema, 3.0 and 1e3 are integers. */
th_integer_status th_number_to_integer(const char *token, th_integer *integer);
/* The nearest value, which is infinite if the token is too large. */
double th_number_to_double(const char *token);
float th_number_to_float(const char *token);

typedef struct {
    char text[32];
} th_number_text;

th_number_text th_number_from_integer(th_integer integer);
th_number_text th_number_from_int64(int64_t value);
/* Few digits that read back as the same value. Or NaN, Infinity or -Infinity, which are no JSON. */
th_number_text th_number_from_double(double value);
th_number_text th_number_from_float(float value);

#endif
