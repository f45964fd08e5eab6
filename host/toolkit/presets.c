#include "toolkit/presets.h"

#include "base/error.h"
#include "base/text.h"
#include "toolkit/arguments.h"

#include <strings.h>

static bool takes_any_name(const th_json *schema) {
    const th_json *others = th_json_get(schema, "additionalProperties");
    return others ? !th_json_is_false(others)
                  : !th_json_is_object(th_json_get(schema, "properties"));
}

static bool refuse_parameter(const th_json *schema, const char *name, char **error) {
    const th_json *properties = th_json_get(schema, "properties");
    th_list known = {0};
    TH_JSON_EACH (parameter, th_json_if_object(properties))
        th_list_add(&known, th_json_key(parameter));
    th_error_set(error, "a preset names \"%s\", which is not one of its parameters", name);
    th_error_suggest(error, name, &known);
    th_list_free(&known);
    return false;
}

/* The schema's spelling of a parameter that was typed in any letter case. */
static const char *proper_name(const th_json *schema, const char *typed) {
    const th_json *properties = th_json_get(schema, "properties");
    if (th_json_is_object(properties) && !th_json_get(properties, typed))
        TH_JSON_EACH (parameter, properties)
            if (strcasecmp(th_json_key(parameter), typed) == 0)
                return th_json_key(parameter);
    return typed;
}

bool th_preset_applies(const th_preset *preset, const th_tool *tool) {
    const th_json *schema = th_json_get(tool->definition, "inputSchema");
    return th_parameter_schema(schema, proper_name(schema, preset->parameter)) ||
           takes_any_name(schema);
}

bool th_presets_resolve(const th_list *presets, const th_tool *tool, th_json **values,
                        char **error) {
    const th_json *schema = th_json_get(tool->definition, "inputSchema");
    TH_EACH (const th_preset, preset, presets) {
        if (!th_text_matches(preset->tool, tool->name))
            continue;
        const char *name = proper_name(schema, preset->parameter);
        const th_json *parameter = th_parameter_schema(schema, name);
        if (!th_preset_applies(preset, tool)) {
            if (strcasecmp(preset->tool, tool->name) == 0)
                return refuse_parameter(schema, preset->parameter, error);
            continue; /* a glob is for those of its tools that have the parameter */
        }
        *values = *values ? *values : th_json_object();
        th_json *value = th_argument_from_text(parameter, preset->value);
        if (!th_argument_fits(parameter, th_json_set(*values, name, value)))
            return TH_FAIL(error, "the preset for \"%s\" is not a JSON %s", preset->parameter,
                           th_json_get_text(parameter, "type") ?: "value of the right type");
    }
    return true;
}

void th_presets_hide(const th_json *values, th_json *schema) {
    th_json *required = th_json_get(schema, "required");
    TH_JSON_EACH (value, values) {
        th_json_remove(th_json_get(schema, "properties"), th_json_key(value));
        TH_JSON_EACH (name, required) {
            if (th_text_is(th_json_text(name), th_json_key(value))) {
                th_json_free(th_json_detach(required, name));
                break;
            }
        }
    }
}

void th_presets_apply(const th_json *values, th_json *arguments) {
    TH_JSON_EACH (value, values)
        th_json_set(arguments, th_json_key(value), th_json_copy(value));
}
