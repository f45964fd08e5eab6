#include "plugin/module.h"

#include "base/error.h"
#include "base/text.h"
#include "toolkit/tool.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* Every table begins with its size. */
static uint32_t size_of(const void *table) { return table ? *(const uint32_t *)table : 0; }

static void copy_table(void *to, size_t size, const void *from) {
    if (from)
        memcpy(to, from, size_of(from) < size ? size_of(from) : size);
}

static bool is_in_library(void *handle, const void *address) {
    struct link_map *library = NULL, *owner = NULL;
    Dl_info info;
    return dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0 &&
           dladdr1(address, &info, (void **)&owner, RTLD_DL_LINKMAP) && owner == library;
}

/* Without -Bsymbolic, a global function named `step` or `read` silently becomes libc's. */
static bool is_displaced(void *handle, const th_tool_def *def) {
    void *own = dlsym(handle, def->symbol);
    return own && is_in_library(handle, own) && !is_in_library(handle, (void *)def->function);
}

static bool read_params(th_module_tool *tool, char **error) {
    const th_tool_def *def = &tool->def;
    size_t visible = 0;
    for (size_t i = 0; i < def->param_count && i < TH_LENGTH(tool->params); i++) {
        th_param_def *param = &tool->params[i];
        if (def->params)
            copy_table(param, sizeof *param, (const char *)def->params + i * size_of(def->params));
        if (!param->type || !th_name_is_valid(param->name))
            return TH_FAIL(error, "parameter %zu has no name or no type", i + 1);
        if (param->type->kind == TH_KIND_CALL)
            continue;
        visible++;
        for (size_t j = 0; j < i; j++)
            if (tool->params[j].type->kind != TH_KIND_CALL &&
                strcmp(tool->params[j].name, param->name) == 0)
                return TH_FAIL(error, "two parameters are named \"%s\"", param->name);
    }
    return (visible <= TH_MAX_PARAMS && def->param_count <= TH_LENGTH(tool->params)) ||
           TH_FAIL(error, "it has more than %d parameters", TH_MAX_PARAMS);
}

static bool read_tool(void *handle, th_module *module, const th_tool_def *def, char **error) {
    th_module_tool *tool = TH_NEW(th_module_tool);
    th_list_add(&module->tools, tool);
    copy_table(&tool->def, sizeof tool->def, def);
    copy_table(&tool->options, sizeof tool->options, tool->def.options);
    tool->name = tool->options.name ? tool->options.name : tool->def.symbol;
    if (!th_name_is_valid(tool->name) || !tool->def.symbol || !tool->def.function ||
        !tool->def.result)
        return TH_FAIL(error, "tool number %zu lacks a valid name, a function or a result type",
                       module->tools.count);

    TH_EACH (const th_module_tool, other, &module->tools)
        if (other != tool && strcmp(other->name, tool->name) == 0)
            return TH_FAIL(error, "two of its tools are named \"%s\"", tool->name);
    if (tool->options.group && !th_name_is_valid(tool->options.group))
        return TH_FAIL(error, "tool \"%s\": its group has no valid name", tool->name);
    if (is_displaced(handle, &tool->def))
        return TH_FAIL(error,
                       "its function %s is displaced by a system library's of the same name" TH_HINT
                       "make the function static, or link with -Wl,-Bsymbolic",
                       tool->def.symbol);
    return read_params(tool, error) || TH_FAIL(error, "tool \"%s\": %s", tool->name, *error);
}

static bool read_groups(th_module *module, char **error) {
    for (const char *at = (const char *)module->options.groups; size_of(at); at += size_of(at)) {
        th_group_def *group = TH_NEW(th_group_def);
        th_list_add(&module->groups, group);
        copy_table(group, sizeof *group, at);
        if (!th_name_is_valid(group->name))
            return TH_FAIL(error, "group number %zu has no valid name", module->groups.count);
    }
    return true;
}

static bool read_table(void *handle, th_module *module, char **error) {
    const th_plugin_def *table = dlsym(handle, "toolhost_plugin");
    if (!table || !is_in_library(handle, table))
        return TH_FAIL(error, "it is a shared library, but not a toolhost plugin" TH_HINT
                              "a plugin's source ends with TH_PLUGIN(...)");
    th_plugin_def *def = &module->def;
    copy_table(def, sizeof *def, table);
    if (def->abi_version > TH_ABI_VERSION)
        return TH_FAIL(error,
                       "it was built for plugin ABI %u, and this host knows ABI %d" TH_HINT
                       "upgrade toolhost, or rebuild the plugin with this one's plugin.h",
                       def->abi_version, TH_ABI_VERSION);
    if (!def->abi_version || !th_name_is_valid(def->name))
        return TH_FAIL(error, "its table lacks an ABI version or a valid name");
    copy_table(&module->options, sizeof module->options, def->options);
    for (const th_tool_def *const *tool = def->tools; tool && *tool; tool++)
        if (!read_tool(handle, module, *tool, error))
            return false;
    return read_groups(module, error);
}

static void explain_dlerror(const char *path, char **error) {
    const char *cause = dlerror();
    /* The path is of a private copy, and would only confuse. */
    if (th_text_starts(cause, path) && th_text_starts(cause + strlen(path), ": "))
        cause += strlen(path) + 2;
    const char *hint = "";
    if (strstr(cause, "undefined symbol"))
        hint = TH_HINT "link the plugin with the library that has it, by adding -lNAME at the end";
    else if (strstr(cause, "failed to map segment"))
        hint =
            TH_HINT "plugins load from a copy in $TMPDIR or /tmp, which must not be mounted noexec";
    th_error_set(error, "%s%s", cause, hint);
}

th_module *th_module_open(const char *path, char **error) {
    /* There is no dlclose: a plugin may have left threads, handlers or thread keys behind. */
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        explain_dlerror(path, error);
        return NULL;
    }
    th_module *module = TH_NEW(th_module);
    if (read_table(handle, module, error))
        return module;
    th_module_free(module);
    return NULL;
}

void th_module_free(th_module *module) {
    th_list_free_all(&module->tools);
    th_list_free_all(&module->groups);
    free(module);
}
