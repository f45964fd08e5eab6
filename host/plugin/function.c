#include "plugin/function.h"

#include "base/error.h"
#include "toolkit/arguments.h"
#include "toolkit/result.h"

#include <string.h>

static bool is_context(const th_param_def *param) { return param->type->kind == TH_KIND_CALL; }

static bool read_default(const th_param_def *param, th_json **json, char **error) {
    const char *text = param->default_value;
    th_json *schema = th_type_to_schema(param->type);
    *json = th_json_parse(text, strlen(text), TH_JSON_STRICT, NULL);
    if (!*json || !th_argument_fits(schema, *json))
        th_error_set(error, "must be a JSON %s, but is %s%s", th_json_get_text(schema, "type"),
                     text,
                     param->type->kind == TH_KIND_STRING ? TH_HINT
                         "a string has its own quotes, as in .default_value = \"\\\"text\\\"\""
                                                         : "");
    else
        th_value_from_json(param->type, *json, &(th_value){0}, error);
    th_json_free(schema);
    return !*error || TH_FAIL(error, "the default of \"%s\" %s", param->name, *error);
}

static bool refuse_type(const char *what, char **error) {
    return TH_FAIL(error,
                   "%s has a type that this host cannot pass" TH_HINT
                   "if the plugin was built with a newer plugin.h, upgrade toolhost",
                   what);
}

static bool prepare(th_function *function, char **error) {
    const th_tool_def *def = &function->tool->def;
    for (size_t i = 0; i < def->param_count; i++) {
        const th_param_def *param = &function->tool->params[i];
        function->types[i] = th_type_to_ffi(param->type);
        if (!function->types[i] || param->type->kind == TH_KIND_VOID)
            return refuse_type(param->name, error);
        if (param->default_value && !is_context(param) &&
            !read_default(param, &function->defaults[i], error))
            return false;
    }
    ffi_type *result = th_type_to_ffi(def->result);
    if (!result || def->result->kind == TH_KIND_CALL)
        return refuse_type("the result", error);
    return ffi_prep_cif(&function->cif, FFI_DEFAULT_ABI, def->param_count, result,
                        function->types) == FFI_OK ||
           TH_FAIL(error, "libffi refuses its signature");
}

th_function *th_function_new(const th_module_tool *tool, char **error) {
    th_function *function = TH_NEW(th_function);
    function->tool = tool;
    if (prepare(function, error))
        return function;
    th_error_set(error, "tool \"%s\": %s", tool->name, *error);
    th_function_free(function);
    return NULL;
}

void th_function_free(th_function *function) {
    for (size_t i = 0; i < TH_LENGTH(function->defaults); i++)
        th_json_free(function->defaults[i]);
    free(function);
}

static void add_description(th_json *object, const char *description) {
    if (description && *description)
        th_json_add_text(object, "description", description);
}

static th_json *input_schema(const th_function *function) {
    th_json *schema = th_json_object();
    th_json_add_text(schema, "type", "object");
    th_json *properties = th_json_add(schema, "properties", th_json_object());
    th_json *required = th_json_add(schema, "required", th_json_array());
    for (size_t i = 0; i < function->tool->def.param_count; i++) {
        const th_param_def *param = &function->tool->params[i];
        if (is_context(param))
            continue;
        th_json *property = th_json_add(properties, param->name, th_type_to_schema(param->type));
        add_description(property, param->description);
        if (function->defaults[i])
            th_json_add(property, "default", th_json_copy(function->defaults[i]));
        else if (!param->optional)
            th_json_push(required, th_json_string(param->name));
    }
    if (!th_json_first(required))
        th_json_remove(schema, "required");
    th_json_add(schema, "additionalProperties", th_json_bool(false));
    return schema;
}

th_json *th_function_describe(const th_function *function) {
    th_json *definition = th_json_object();
    th_json_add_text(definition, "name", function->tool->name);
    add_description(definition, function->tool->def.description);
    th_json_add(definition, "inputSchema", input_schema(function));
    if (function->tool->options.read_only)
        th_json_add(definition, "annotations", th_json_literal("{\"readOnlyHint\": true}"));
    return definition;
}

bool th_function_bind(const th_function *function, const th_json *arguments, th_context *context,
                      th_frame *frame, char **error) {
    for (size_t i = 0; i < function->tool->def.param_count; i++) {
        const th_param_def *param = &function->tool->params[i];
        th_value *value = &frame->values[i];
        if (is_context(param)) {
            value->pointer = &context->call;
            continue;
        }
        const th_json *json = th_json_get(arguments, param->name);
        if (json && !th_json_is_null(json))
            context->given[context->given_count++] = param->name;
        else if (!(json = function->defaults[i]))
            continue;
        if (!th_value_from_json(param->type, json, value, error))
            return TH_FAIL(error, "\"%s\" %s", param->name, *error);
        if (param->type->kind == TH_KIND_STRING)
            value->pointer = th_context_keep(context, value->pointer);
    }
    return true;
}

th_json *th_function_call(th_function *function, th_context *context, th_frame *frame) {
    const th_tool_def *def = &function->tool->def;
    /* Built for each call, because ffi_call may write to it. */
    void *addresses[TH_LENGTH(frame->values)];
    for (size_t i = 0; i < def->param_count; i++)
        addresses[i] = &frame->values[i];
    th_value result = {.u64 = 0};
    ffi_call(&function->cif, def->function, &result, addresses);
    return context->failure ? th_result_error(context->failure)
                            : th_value_to_result(def->result, &result);
}
