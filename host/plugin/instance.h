/* A plugin that has been loaded into the host and started. */
#ifndef TH_PLUGIN_INSTANCE_H
#define TH_PLUGIN_INSTANCE_H

#include "base/loop.h"
#include "toolkit/tool.h"

typedef struct th_instance th_instance;

/* Opens the file and runs its start function, so call it on the pool. Takes over `settings`.
 * Returns NULL on failure. */
th_instance *th_instance_load(const char *path, th_json *settings, char **error);

/* Gives the instance over to a toolset. When that is released, the plugin is stopped. */
th_toolset *th_instance_to_toolset(th_instance *instance, th_loop *loop);

#endif
