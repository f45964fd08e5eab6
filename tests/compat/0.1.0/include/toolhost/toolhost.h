/* toolhost inside your own program. Link with -ltoolhost; docs/embedding.md has an example.
 *
 * A host has a thread of its own. Each function blocks until it is done, and any number of threads
 * may call them at once, though not from inside an event callback or an .instant tool.
 *
 * A function that fails returns NULL or false, and unless `error` is NULL, stores a message there.
 * That, and all text that is returned, is UTF-8 and is the caller's to free(). Arguments are copied
 * unless a comment says otherwise. The log goes to stderr. */
#ifndef TOOLHOST_TOOLHOST_H
#define TOOLHOST_TOOLHOST_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct toolhost toolhost;

/* From a toolhost.ini, whose changes it follows. */
toolhost *toolhost_open(const char *path, char **error);
/* From the text of one, which may be empty, as if it were a file in `folder`. */
toolhost *toolhost_new(const char *folder, const char *config, char **error);
/* Stops its plugins and servers. No other thread may be using it. Accepts NULL. */
void toolhost_close(toolhost *host);

/* TOOLHOST_FUNCTIONS(variable, "name", TH_TOOLS(function, ...), options...); is TH_PLUGIN for a
 * program, which may have any number. */
#define TOOLHOST_FUNCTIONS(variable, name, ...) TH_TABLE_(static, variable, name, "", __VA_ARGS__, )
/* The table must outlive the host. Its start function runs on the calling thread. */
bool toolhost_add_functions(toolhost *host, const th_plugin_def *functions, char **error);
/* As the sections [mcp.NAME] and [skills.NAME]. `keys` is a key, its value as in the file, the
 * next key and so on, and then NULL. */
bool toolhost_add_server(toolhost *host, const char *name, const char *const *keys, char **error);
bool toolhost_add_repository(toolhost *host, const char *name, const char *const *keys,
                             char **error);

/* {"tools": [...]}: those that a session has equipped, or for NULL, all. */
char *toolhost_list(toolhost *host, const char *session, char **error);
/* Calls any tool with a JSON object, or NULL. Returns an MCP result object, which may have
 * "isError"; it fails only if the tool gave no answer. */
char *toolhost_call(toolhost *host, const char *tool, const char *arguments, char **error);
/* Sets all of a stored session's groups. The list ends with NULL. */
bool toolhost_equip(toolhost *host, const char *session, const char *const *groups, char **error);

/* On the host's thread, so it must not block. The strings live until it returns. */
typedef void toolhost_event(void *data, const char *type, const char *json);
/* Runs a turn, with the JSON of the HTTP API's events and answer. `session` is NULL for a new one,
 * and `event` may be NULL. */
char *toolhost_chat(toolhost *host, const char *session, const char *message, toolhost_event *event,
                    void *data, char **error);
/* Goes on with a turn that needs input. `answers` is a JSON object, by the ids in its "pending". */
char *toolhost_resume(toolhost *host, const char *session, const char *answers,
                      toolhost_event *event, void *data, char **error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
