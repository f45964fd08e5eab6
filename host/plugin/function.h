/* One annotated C function. Its ffi_cif and its JSON Schema are derived from the same table, so
 * they cannot disagree. Immutable once made, so any thread may call it. */
#ifndef TH_PLUGIN_FUNCTION_H
#define TH_PLUGIN_FUNCTION_H

#include "plugin/context.h"
#include "plugin/module.h"
#include "plugin/types.h"

typedef struct {
    const th_module_tool *tool;
    ffi_cif cif;
    ffi_type *types[TH_MAX_PARAMS + 1];
    th_json *defaults[TH_MAX_PARAMS + 1];
} th_function;

/* The arguments of one call, as C values. */
typedef struct {
    th_value values[TH_MAX_PARAMS + 1];
} th_frame;

/* Returns NULL on failure. `tool` must outlive the function. */
th_function *th_function_new(const th_module_tool *tool, char **error);
void th_function_free(th_function *function);

/* An MCP tool object. */
th_json *th_function_describe(const th_function *function);

/* Fills a zeroed frame from arguments that th_arguments_check has passed. Strings are copied into
 * the context, because a call can outlast its arguments. */
bool th_function_bind(const th_function *function, const th_json *arguments, th_context *context,
                      th_frame *frame, char **error);
/* Runs the function, and returns the tool's result. */
th_json *th_function_call(th_function *function, th_context *context, th_frame *frame);

#endif
