/* A loaded .so and its registration table. The worker and the host both open a plugin through
 * this, so whatever the host will read has been read safely once before. */
#ifndef TH_PLUGIN_MODULE_H
#define TH_PLUGIN_MODULE_H

#include "base/list.h"

#include <toolhost/plugin.h>

/* These are copies of the plugin's tables in this host's layout: a field that the plugin is too
 * old to have is zero. Their strings stay in the .so, which is never unloaded. */
typedef struct {
    th_tool_def def;
    th_tool_options options;
    th_param_def params[TH_MAX_PARAMS + 1];
    const char *name;
} th_module_tool;

typedef struct {
    th_plugin_def def;
    th_plugin_options options;
    th_list tools;  /* th_module_tool */
    th_list groups; /* th_group_def */
} th_module;

/* Runs the file's constructors. Returns NULL on failure. */
th_module *th_module_open(const char *path, char **error);
void th_module_free(th_module *module);

#endif
