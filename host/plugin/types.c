#include "plugin/types.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/utf8.h"
#include "toolkit/result.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const struct {
    th_kind kind;
    uint32_t width;
    ffi_type *ffi;
} known_types[] = {{TH_KIND_VOID, 0, &ffi_type_void},
                   {TH_KIND_CALL, sizeof(void *), &ffi_type_pointer},
                   {TH_KIND_STRING, sizeof(void *), &ffi_type_pointer},
                   {TH_KIND_BOOL, 1, &ffi_type_uint8},
                   {TH_KIND_SIGNED, 1, &ffi_type_sint8},
                   {TH_KIND_SIGNED, 2, &ffi_type_sint16},
                   {TH_KIND_SIGNED, 4, &ffi_type_sint32},
                   {TH_KIND_SIGNED, 8, &ffi_type_sint64},
                   {TH_KIND_UNSIGNED, 1, &ffi_type_uint8},
                   {TH_KIND_UNSIGNED, 2, &ffi_type_uint16},
                   {TH_KIND_UNSIGNED, 4, &ffi_type_uint32},
                   {TH_KIND_UNSIGNED, 8, &ffi_type_uint64},
                   {TH_KIND_FLOAT, 4, &ffi_type_float},
                   {TH_KIND_FLOAT, 8, &ffi_type_double}};

ffi_type *th_type_to_ffi(const th_type_def *type) {
    for (size_t i = 0; i < TH_LENGTH(known_types); i++)
        if (known_types[i].kind == type->kind && known_types[i].width == type->width)
            return known_types[i].ffi;
    return NULL;
}

static th_integer greatest(const th_type_def *type) {
    return (th_integer){false,
                        UINT64_MAX >> (64 - 8 * type->width + (type->kind == TH_KIND_SIGNED))};
}

static th_integer least(const th_type_def *type) {
    return type->kind == TH_KIND_SIGNED ? (th_integer){true, greatest(type).magnitude + 1}
                                        : (th_integer){0};
}

th_json *th_type_to_schema(const th_type_def *type) {
    static const char *const names[] = {[TH_KIND_BOOL] = "boolean",
                                        [TH_KIND_SIGNED] = "integer",
                                        [TH_KIND_UNSIGNED] = "integer",
                                        [TH_KIND_FLOAT] = "number",
                                        [TH_KIND_STRING] = "string"};
    th_json *schema = th_json_object();
    th_json_add_text(schema, "type", names[type->kind]);
    /* The ends of the 64-bit ranges are left out: most JSON parsers would round them. */
    bool narrow =
        (type->kind == TH_KIND_SIGNED || type->kind == TH_KIND_UNSIGNED) && type->width < 8;
    if (narrow || type->kind == TH_KIND_UNSIGNED)
        th_json_add(schema, "minimum", th_json_number(th_number_from_integer(least(type)).text));
    if (narrow)
        th_json_add(schema, "maximum", th_json_number(th_number_from_integer(greatest(type)).text));
    return schema;
}

static bool refuse_range(th_number_text low, th_number_text high, const char *token, char **error) {
    return TH_FAIL(error, "must be from %s to %s, but is %.60s", low.text, high.text, token);
}

static bool read_integer(const th_type_def *type, const char *token, th_value *value,
                         char **error) {
    th_integer integer;
    if (th_number_to_integer(token, &integer) != TH_INTEGER_OK ||
        integer.magnitude > (integer.negative ? least(type) : greatest(type)).magnitude)
        return refuse_range(th_number_from_integer(least(type)),
                            th_number_from_integer(greatest(type)), token, error);
    uint64_t bits = integer.negative ? -integer.magnitude : integer.magnitude;
    if (type->width == 1)
        value->u8 = (uint8_t)bits;
    else if (type->width == 2)
        value->u16 = (uint16_t)bits;
    else if (type->width == 4)
        value->u32 = (uint32_t)bits;
    else
        value->u64 = bits;
    return true;
}

static bool read_real(const th_type_def *type, const char *token, th_value *value, char **error) {
    if (type->width == sizeof(float)) {
        value->f32 = th_number_to_float(token);
        return isfinite(value->f32) || refuse_range(th_number_from_float(-FLT_MAX),
                                                    th_number_from_float(FLT_MAX), token, error);
    }
    value->f64 = th_number_to_double(token);
    return isfinite(value->f64) || refuse_range(th_number_from_double(-DBL_MAX),
                                                th_number_from_double(DBL_MAX), token, error);
}

bool th_value_from_json(const th_type_def *type, const th_json *json, th_value *value,
                        char **error) {
    switch (type->kind) {
    case TH_KIND_BOOL:
        value->u8 = th_json_is_true(json);
        return true;
    case TH_KIND_FLOAT:
        return read_real(type, th_json_token(json), value, error);
    case TH_KIND_STRING:
        value->pointer = th_json_text(json);
        return th_utf8_is_valid(value->pointer) ||
               TH_FAIL(error, "must be valid Unicode text, with no \\u0000 and no lone surrogate");
    default:
        return read_integer(type, th_json_token(json), value, error);
    }
}

th_json *th_value_to_result(const th_type_def *type, const th_value *value) {
    bool wide = type->width == 8;
    switch (type->kind) {
    case TH_KIND_BOOL:
        return th_result_text((uint8_t)value->word ? "true" : "false");
    case TH_KIND_SIGNED:
        return th_result_text(
            th_number_from_int64(wide ? (int64_t)value->u64 : value->signed_word).text);
    case TH_KIND_UNSIGNED:
        return th_result_text(
            th_number_from_integer((th_integer){false, wide ? value->u64 : value->word}).text);
    case TH_KIND_FLOAT:
        return th_result_text(
            (wide ? th_number_from_double(value->f64) : th_number_from_float(value->f32)).text);
    case TH_KIND_STRING:
        if (value->pointer && strnlen(value->pointer, TH_MAX_MESSAGE + 1) > TH_MAX_MESSAGE)
            return th_result_error(
                "the tool ran, but its result is over the limit of " TH_MAX_MESSAGE_TEXT);
        return th_result_text(value->pointer);
    default:
        return th_result_text(NULL);
    }
}
