#include "plugin/instance.h"

#include "base/error.h"
#include "base/log.h"
#include "base/pool.h"
#include "plugin/calls.h"

struct th_instance {
    th_module *module;
    th_list functions; /* th_function */
    th_runner runner;
    th_job stop;
};

static void destroy(th_instance *instance) {
    TH_EACH (th_function, function, &instance->functions)
        th_function_free(function);
    th_list_free(&instance->functions);
    if (instance->module)
        th_module_free(instance->module);
    th_json_free(instance->runner.settings);
    free(instance);
}

/* Runs the start or stop function, if there is one. */
static bool run_hook(const th_instance *instance, void (*hook)(th_call *), const char *which,
                     char **error) {
    th_context context = {0};
    th_context_init(&context, instance->runner.plugin_name, instance->runner.settings);
    if (hook)
        hook(&context.call);
    bool ok =
        !context.failure || TH_FAIL(error, "its %s function failed: %s", which, context.failure);
    th_context_clear(&context);
    return ok;
}

static bool load(th_instance *instance, const char *path, char **error) {
    if (!(instance->module = th_module_open(path, error)))
        return false;
    instance->runner.plugin_name = instance->module->def.name;
    TH_EACH (const th_module_tool, tool, &instance->module->tools) {
        th_function *function = th_function_new(tool, error);
        if (!function)
            return false;
        th_list_add(&instance->functions, function);
    }
    return run_hook(instance, instance->module->options.start, "start", error);
}

th_instance *th_instance_load(const char *path, th_json *settings, char **error) {
    th_instance *instance = TH_NEW(th_instance);
    instance->runner.settings = settings;
    if (load(instance, path, error))
        return instance;
    destroy(instance);
    return NULL;
}

static void stop(th_job *job) {
    const th_instance *instance = TH_OWNER(job, th_instance, stop);
    char *error = NULL;
    if (!run_hook(instance, instance->module->options.stop, "stop", &error))
        th_warn("plugin \"%s\": %s", instance->runner.plugin_name, error);
    free(error);
}

static void stopped(th_job *job) { destroy(TH_OWNER(job, th_instance, stop)); }

static void release(void *runner) {
    th_instance *instance = TH_OWNER(runner, th_instance, runner);
    instance->stop = (th_job){.work = stop, .done = stopped};
    th_pool_submit(instance->runner.loop->pool, &instance->stop);
}

th_toolset *th_instance_to_toolset(th_instance *instance, th_loop *loop) {
    th_toolset *set = th_toolset_new(release, &instance->runner);
    th_runner_init(&instance->runner, loop, set);
    TH_EACH (th_function, function, &instance->functions) {
        th_tool *tool =
            th_toolset_add(set, th_function_describe(function), &th_plugin_tool_ops, function);
        tool->group = th_strdup(function->tool->options.group);
        tool->concurrency_safe = function->tool->options.concurrency_safe;
    }
    TH_EACH (const th_group_def, group, &instance->module->groups)
        th_toolset_describe_group(set, group->name, group->description, group->active);
    return set;
}
