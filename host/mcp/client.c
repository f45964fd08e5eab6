#include "mcp/client.h"

#include "base/error.h"
#include "base/text.h"
#include "base/url.h"
#include "mcp/cache.h"
#include "mcp/headers.h"
#include "mcp/link.h"
#include "toolkit/features.h"

#include <stdlib.h>

enum {
    GROUP_DESCRIPTION_COLUMNS = 200,
    NAMES_IN_DESCRIPTION = 12,
    MAX_USERS = 256,
    USER_IDLE_MS = 30 * 60000
};

typedef struct {
    char *name;
    th_link *link;
} user_link;

typedef struct {
    th_source *source;
    const th_server_config *config;
    th_client_options options;
    bool auto_group;
    th_link *link; /* NULL until it is connected */
    th_list users; /* user_link */
    th_timer sweep;
} client;

static th_link *new_link(client *self, const th_link_events *events) {
    return th_link_new(
        &(th_transport_setup){self->source->toolkit->loop, self->config, self->options.home, NULL},
        self->options.visit, events);
}

static void free_user(user_link *user) {
    th_link_free(user->link);
    free(user->name);
    free(user);
}

static void sweep(void *data) {
    client *self = data;
    for (size_t i = self->users.count; i-- > 0;) {
        user_link *user = self->users.items[i];
        if (TAILQ_EMPTY(&user->link->calls) && th_now_ms() - user->link->used_ms > USER_IDLE_MS) {
            th_list_remove(&self->users, user);
            free_user(user);
        }
    }
    if (self->users.count)
        th_timer_set(&self->sweep, USER_IDLE_MS / 4);
}

/* Returns NULL if there are too many users. */
static th_link *link_for(client *self, const th_caller *caller) {
    const char *name = self->config->per_user == TH_ON ? th_caller_user(caller) : NULL;
    TH_EACH (const user_link, user, &self->users)
        if (th_text_is(user->name, name))
            return user->link;
    if (!name || self->users.count == MAX_USERS)
        return name ? NULL : self->link;
    user_link *user = TH_NEW(user_link);
    *user = (user_link){th_strdup(name), new_link(self, &(th_link_events){0})};
    if (!self->users.count)
        th_timer_set(&self->sweep, USER_IDLE_MS);
    th_list_add(&self->users, user);
    return user->link;
}

/* A request about a prompt or resource names it as its server does. */
static void restore_name(th_invocation *invocation) {
    const th_entry *entry = invocation->entry;
    th_json *holder = th_text_is(invocation->method, "completion/complete")
                          ? th_json_get(invocation->arguments, "ref")
                          : invocation->arguments;
    const char *uri = th_json_get_text(holder, "uri");
    if (entry->tool->feature == TH_FEATURE_PROMPT)
        th_json_set(holder, "name", th_json_string(entry->tool->name));
    else
        th_json_set(holder, "uri", th_json_string(uri + th_features_uri_prefix(entry, uri)));
}

static void start(th_invocation *invocation) {
    th_link *link = link_for(invocation->entry->tool->owner, &invocation->view.caller);
    if (invocation->method)
        restore_name(invocation);
    if (link)
        th_remote_start(link, invocation, invocation->method ?: "tools/call");
    else
        th_invocation_fail(invocation, TH_OUTCOME_UNREACHABLE,
                           "its server already has a connection for each of %d users", MAX_USERS);
}

static const th_tool_ops tool_ops = {.start = start, .cancel = th_remote_cancel};

static void describe_own_group(const client *self, th_toolset *set, const th_json *hello) {
    const th_json *identity =
        th_json_get(hello, "serverInfo")
            ?: th_json_get(th_json_get(hello, "_meta"), TH_MCP_META("serverInfo"));
    const char *about =
        th_json_get_text(identity, "description") ?: th_json_get_text(hello, "instructions");
    th_buf text = {0};
    th_list names = {0};
    TH_EACH (th_tool, tool, &set->tools) {
        tool->group = th_strdup(self->source->name);
        th_list_add(&names, tool->name);
    }
    TH_EACH (th_tool, other, &set->others)
        other->group = th_strdup(self->source->name);
    th_text_add_excerpt(&text, about ?: "", GROUP_DESCRIPTION_COLUMNS);
    th_buf_puts(&text, text.length ? " Tools: " : "Tools: ");
    th_buf_join(&text, &names, NAMES_IN_DESCRIPTION);
    th_toolset_describe_group(set, self->source->name, self->config->description ?: text.text,
                              false);
    th_buf_free(&text);
    th_list_free(&names);
}

static void add_tool(const client *self, th_toolset *set, const th_json *tool, th_list *problems) {
    const char *name = th_json_get_text(tool, "name");
    const th_connection *connection = &self->link->connection;
    const char *fault =
        connection->kind == TH_TRANSPORT_HTTP && th_revision_is_stateless(connection->revision)
            ? th_mirror_fault(th_json_get(tool, "inputSchema"))
            : NULL;
    if (!th_name_is_valid(name))
        th_problems_add(problems, false,
                        "MCP server \"%s\" lists a tool with no usable name, which is left out",
                        self->source->name);
    else if (fault)
        th_problems_add(problems, false,
                        "the tool \"%s\" of MCP server \"%s\" is left out: an x-mcp-header %s",
                        name, self->source->name, fault);
    else
        th_toolset_add(set, th_json_copy(tool), &tool_ops, NULL);
}

static void add_others(const client *self, th_toolset *set, const th_json *hello,
                       const th_json *lists) {
    for (th_feature feature = TH_FEATURE_PROMPT; feature <= TH_FEATURE_TEMPLATE; feature++)
        TH_JSON_EACH (item, th_json_if_array(th_json_get(lists, th_mcp_lists[feature].key)))
            if (th_json_get_text(item, th_feature_key(feature)))
                th_toolset_offer(set, feature, th_json_copy(item), &tool_ops, NULL);
    if (self->options.is_gateway && th_json_get(th_json_get(hello, "capabilities"), "resources"))
        th_toolset_offer(set, TH_FEATURE_UNLISTED, th_mcp_identity(self->source->name), &tool_ops,
                         NULL);
    TH_EACH (th_tool, other, &set->others)
        other->is_per_user = self->config->per_user == TH_ON;
}

static void publish(client *self, const th_json *hello, const th_json *lists) {
    th_toolset *set = th_toolset_new(NULL, self);
    th_list problems = {0};
    TH_JSON_EACH (tool, th_json_if_array(th_json_get(lists, "tools")))
        add_tool(self, set, tool, &problems);
    add_others(self, set, hello, lists);
    if (self->auto_group && !self->config->source.options.group)
        describe_own_group(self, set, hello);
    else if (self->config->source.options.group && self->config->description)
        th_toolset_describe_group(set, self->config->source.options.group,
                                  self->config->description, false);
    th_source_set_problems(self->source, &problems);
    th_source_publish(self->source, set);
}

static void on_listed(void *data) {
    client *self = data;
    const th_connection *connection = &self->link->connection;
    self->source->revision = th_revision_name(connection->revision);
    self->source->is_asleep = false;
    publish(self, connection->hello, connection->lists);
    if (self->config->lazy == TH_ON)
        th_cache_write(connection->setup.loop, self->config, connection->hello, connection->lists);
}

static void on_down(void *data, const char *message) {
    th_source_fail(((client *)data)->source, "%s", message);
}

static void on_updated(void *data, const char *uri) {
    th_toolkit_updated(((client *)data)->source, uri);
}

static void follow(th_source *source, const char *uri, bool follows) {
    th_link *link = ((client *)source->data)->link;
    if (!link)
        return;
    if (follows)
        th_json_set(link->connection.followed, uri, th_json_bool(true));
    else
        th_json_remove(link->connection.followed, uri);
    th_connection_follow(&link->connection, uri);
    if (source->is_asleep)
        th_link_open(link);
}

static void close_source(th_source *source) {
    client *self = source->data;
    TH_EACH (user_link, user, &self->users)
        free_user(user);
    th_list_free(&self->users);
    th_timer_stop(&self->sweep);
    if (self->link)
        th_link_free(self->link);
    free(self);
}

th_source *th_mcp_client_add(th_toolkit *toolkit, const th_server_config *config, bool auto_group) {
    static const th_source_ops ops = {.close = close_source, .follow = follow};
    client *self = TH_NEW(client);
    th_source *source = th_source_add(toolkit, TH_SOURCE_MCP, config->source.name);
    *self = (client){.source = source, .config = config, .auto_group = auto_group};
    th_timer_init(&self->sweep, toolkit->loop, sweep, self);
    source->options = &config->source.options;
    source->ops = &ops;
    source->data = self;
    if (!config->source.failure)
        source->origin = config->transport == TH_TRANSPORT_STDIO
                             ? th_strdup(config->command.items[0])
                             : th_url_origin(config->url);
    return source;
}

void th_mcp_client_connect(th_source *source, const th_client_options *options) {
    client *self = source->data;
    if (self->config->source.failure) {
        th_source_fail(source, "MCP server \"%s\" is disabled: %s", source->name,
                       self->config->source.failure);
        return;
    }
    self->options = *options;
    self->link = new_link(self, &(th_link_events){on_listed, on_down, on_updated, self});
    self->link->stays_up = true;
    self->link->connection.wanted_lists =
        options->is_gateway ? (1U << TH_LIST_COUNT) - 1 : 1U << TH_LIST_TOOLS;
    char *id = th_source_id(source);
    TH_JSON_EACH (uri, th_json_get(source->toolkit->followed, id))
        follow(source, th_json_key(uri), true);
    free(id);
    th_json *cached =
        self->config->lazy == TH_ON && !options->is_eager ? th_cache_read(self->config) : NULL;
    /* What was cached for its tools alone will not do. */
    const th_json *offers = th_json_get(th_json_get(cached, "hello"), "capabilities");
    if (options->is_gateway && th_json_count(th_json_get(cached, "lists")) < 2 &&
        (th_json_get(offers, "prompts") || th_json_get(offers, "resources"))) {
        th_json_free(cached);
        cached = NULL;
    }
    source->is_asleep = cached != NULL;
    if (cached)
        publish(self, th_json_get(cached, "hello"), th_json_get(cached, "lists"));
    else
        th_link_open(self->link);
    th_json_free(cached);
}

bool th_mcp_client_reconfigure(th_source *source, const th_server_config *config, bool auto_group) {
    client *self = source->data;
    if (th_config_stamp("mcp", config) != th_config_stamp("mcp", self->config) || !self->link ||
        (source->is_asleep && auto_group != self->auto_group))
        return false;
    self->config = self->link->connection.setup.config = config;
    self->auto_group = auto_group;
    source->options = &config->source.options;
    if (self->link->connection.state == TH_CONNECTION_READY)
        on_listed(self);
    return true;
}
