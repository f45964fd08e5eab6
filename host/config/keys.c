#include "config/keys.h"

#include <string.h>

static const th_choice clash_rules[] = {
    {"drop", TH_CLASH_DROP}, {"prefix", TH_CLASH_PREFIX}, {NULL, 0}};
/* "session" is what AgentScope's tutorials call the meta scope. */
static const th_choice scopes[] = {{"meta", TH_SCOPE_META},
                                   {"external", TH_SCOPE_EXTERNAL},
                                   {"session", TH_SCOPE_META},
                                   {NULL, 0}};
static const th_choice repository_types[] = {{"dir", TH_REPOSITORY_DIR}, {NULL, 0}};

static const th_key host_keys[] = {
    {"workspace", TH_VALUE_PATH, offsetof(th_config, workspace), NULL},
    {"plugins", TH_VALUE_PATHS, offsetof(th_config, plugin_folders), NULL},
    {"on_clash", TH_VALUE_CHOICE, offsetof(th_config, toolkit.on_clash), clash_rules},
    {"startup_wait", TH_VALUE_DURATION, offsetof(th_config, startup_wait_ms), NULL},
    {0}};

static const th_key source_keys[] = {
    {"enabled", TH_VALUE_SWITCH, offsetof(th_source_config, enabled), NULL},
    {"group", TH_VALUE_TEXT, offsetof(th_source_config, options.group), NULL},
    {"prefix", TH_VALUE_TEXT, offsetof(th_source_config, options.prefix), NULL},
    {"enabled_tools", TH_VALUE_GLOBS, offsetof(th_source_config, options.enabled_tools), NULL},
    {"disabled_tools", TH_VALUE_GLOBS, offsetof(th_source_config, options.disabled_tools), NULL},
    {"preset.", TH_VALUE_PRESET, offsetof(th_source_config, options.presets), NULL},
    {"timeout", TH_VALUE_DURATION, offsetof(th_source_config, options.timeout_ms), NULL},
    {"init_timeout", TH_VALUE_DURATION, offsetof(th_source_config, init_timeout_ms), NULL},
    {0}};

static const th_key plugin_keys[] = {
    {"setting.", TH_VALUE_MAP, offsetof(th_plugin_config, settings), NULL}, {0}};

static const th_key server_keys[] = {
    {"transport", TH_VALUE_CHOICE, offsetof(th_server_config, transport), th_transport_choices},
    {"command", TH_VALUE_WORDS, offsetof(th_server_config, command), NULL},
    {"cwd", TH_VALUE_PATH, offsetof(th_server_config, folder), NULL},
    {"env.", TH_VALUE_SPARSE_MAP, offsetof(th_server_config, environment), NULL},
    {"url", TH_VALUE_TEXT, offsetof(th_server_config, url), NULL},
    {"header.", TH_VALUE_SPARSE_MAP, offsetof(th_server_config, headers), NULL},
    {0}};

static const th_key group_keys[] = {
    {"description", TH_VALUE_TEXT, offsetof(th_group_options, description), NULL},
    {"tools", TH_VALUE_GLOBS, offsetof(th_group_options, tools), NULL},
    {"active", TH_VALUE_SWITCH, offsetof(th_group_options, active), NULL},
    {"scope", TH_VALUE_CHOICE, offsetof(th_group_options, scope), scopes},
    {0}};

static const th_key repository_keys[] = {
    {"enabled", TH_VALUE_SWITCH, offsetof(th_source_config, enabled), NULL},
    {"type", TH_VALUE_CHOICE, offsetof(th_repository_config, type), repository_types},
    {"path", TH_VALUE_PATH, offsetof(th_repository_config, path), NULL},
    {0}};

static void *open_host(th_config *config, const char *name, const char *place) {
    (void)name, (void)place;
    return config;
}

static void *open_source(th_list *sources, size_t size, const char *name, const char *place) {
    return th_config_find(sources, name)
               ?: th_config_add_source(sources, size, name, th_strdup(place));
}

static void *open_plugin(th_config *config, const char *name, const char *place) {
    return open_source(&config->plugins, sizeof(th_plugin_config), name, place);
}

static void *open_server(th_config *config, const char *name, const char *place) {
    return open_source(&config->servers, sizeof(th_server_config), name, place);
}

static void *open_repository(th_config *config, const char *name, const char *place) {
    return open_source(&config->repositories, sizeof(th_repository_config), name, place);
}

static void *open_group(th_config *config, const char *name, const char *place) {
    (void)place;
    TH_EACH (th_group_options, group, &config->toolkit.groups)
        if (strcmp(group->name, name) == 0)
            return group;
    th_group_options *group = TH_NEW(th_group_options);
    group->name = th_strdup(name);
    th_list_add(&config->toolkit.groups, group);
    return group;
}

const th_section th_sections[] = {{"host", false, false, open_host, {host_keys}},
                                  {"plugin", true, true, open_plugin, {plugin_keys, source_keys}},
                                  {"mcp", true, true, open_server, {server_keys, source_keys}},
                                  {"group", true, false, open_group, {group_keys}},
                                  {"skills", true, true, open_repository, {repository_keys}},
                                  {0}};
