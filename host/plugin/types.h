/* The C types that a tool can take and return: how libffi, JSON Schema and JSON each see them. */
#ifndef TH_PLUGIN_TYPES_H
#define TH_PLUGIN_TYPES_H

#include "base/json.h"

#include <ffi.h>
#include <toolhost/plugin.h>

/* Room for any argument or result. */
typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    ffi_arg word; /* libffi widens a narrow result to this */
    ffi_sarg signed_word;
    float f32;
    double f64;
    const void *pointer;
} th_value;

/* NULL if this host does not know the type. */
ffi_type *th_type_to_ffi(const th_type_def *type);
/* For a type that a caller can give. */
th_json *th_type_to_schema(const th_type_def *type);

/* `json` is of the schema's type already; this checks that C can hold it. A string is borrowed.
 * The message goes on from the parameter's name, as in "must be from 0 to 255, but is 300". */
bool th_value_from_json(const th_type_def *type, const th_json *json, th_value *value,
                        char **error);
/* A function's result, as a tool's. */
th_json *th_value_to_result(const th_type_def *type, const th_value *value);

#endif
