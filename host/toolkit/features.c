#include "toolkit/features.h"

#include "base/error.h"
#include "base/text.h"
#include "toolkit/alias.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static void list_groups(const th_catalog *catalog, const th_source *source, const th_tool *tool,
                        th_list *groups) {
    const char *own = (source->options ? source->options->group : NULL) ?: tool->group;
    if (own) {
        th_list_add(groups, th_catalog_group(catalog, own));
        return;
    }
    TH_EACH (const th_entry, entry, &catalog->entries) {
        if (entry->tool->owner != tool->owner)
            continue;
        if (!entry->groups.count) {
            th_list_free(groups);
            return;
        }
        TH_EACH (const th_group, group, &entry->groups)
            if (!th_list_has(groups, group))
                th_list_add(groups, group);
    }
}

/* "team+file:///a" is still a URI. */
static char *with_prefix(const char *prefix, const th_tool *tool) {
    if (tool->feature == TH_FEATURE_PROMPT)
        return th_name_with_prefix(prefix, tool->name);
    char *scheme = th_alias(prefix);
    for (char *at = scheme; (at = strchr(at, '_'));)
        *at = '-';
    th_replace(&scheme, th_text_lower(scheme));
    th_replace(&scheme, th_sprintf("%s+%s", scheme, tool->name));
    return scheme;
}

/* A URI keeps its form where it can, since tools' results link to it. Returns NULL if it is taken.
 */
static char *free_name(const th_catalog *catalog, const th_source *source, const th_tool *tool) {
    const th_map *taken = &catalog->others_by_name[tool->feature];
    const char *prefix = source->options ? source->options->prefix : NULL;
    char *name = prefix && tool->feature == TH_FEATURE_PROMPT ? with_prefix(prefix, tool)
                                                              : th_strdup(tool->name);
    if (th_map_get(taken, name) && (prefix || catalog->options->on_clash == TH_CLASH_PREFIX))
        th_replace(&name,
                   with_prefix(tool->feature != TH_FEATURE_PROMPT && prefix ? prefix : source->name,
                               tool));
    if (th_map_get(taken, name))
        th_replace(&name, NULL);
    return name;
}

static void add_source(th_catalog *catalog, const th_source *source) {
    th_list groups = {0}, lost = {0};
    TH_EACH (const th_tool, tool, &source->tools->others) {
        if (!tool_index)
            list_groups(catalog, source, tool, &groups);
        char *name = free_name(catalog, source, tool);
        if (!name) {
            th_list_add(&lost, tool->name);
            continue;
        }
        th_entry *entry = th_entry_new(source, tool);
        entry->name = name;
        entry->full_name = th_strdup(name);
        TH_EACH (const th_group, group, &groups)
            th_list_add(&entry->groups, group);
        th_list_add(&catalog->others, entry);
        th_map_put(&catalog->others_by_name[tool->feature], name, entry);
    }
    th_buf names = {0};
    th_buf_join(&names, &lost, 3);
    char *label = th_source_label(source);
    if (lost.count)
        th_problems_add(&catalog->problems, false,
                        "prompts or resources of %s are left out, because an earlier source has "
                        "their names: %s" TH_HINT "to keep both, set a `prefix`",
                        label, names.text);
    free(label);
    th_buf_free(&names);
    th_list_free(&groups);
    th_list_free(&lost);
}

void th_features_add(th_catalog *catalog, const th_list *sources) {
    TH_EACH (const th_source, source, sources)
        add_source(catalog, source);
}

static bool is_offered(const th_view *view, const th_entry *entry) {
    return entry && th_view_allows(view, entry) && th_view_is_available(view, entry);
}

void th_features_list(const th_view *view, th_feature feature, th_list *entries) {
    TH_EACH (const th_entry, entry, &view->catalog->others)
        if (entry->tool->feature == feature && is_offered(view, entry))
            th_list_add(entries, entry);
}

/* Each of RFC 6570's expressions stands for anything; its server knows better. */
static bool fits_template(const char *template, const char *uri) {
    th_buf glob = {0};
    for (const char *at = template; *at; at++) {
        bool is_expression = *at == '{' && strchr(at, '}');
        th_buf_printf(&glob, is_expression ? "*" : "\\%c", *at);
        at = is_expression ? strchr(at, '}') : at;
    }
    bool fits = fnmatch(th_buf_text(&glob), uri, 0) == 0;
    th_buf_free(&glob);
    return fits;
}

const th_entry *th_features_find(const th_view *view, th_feature feature, const char *name) {
    const th_entry *found = th_map_get(&view->catalog->others_by_name[feature], name);
    if (found || feature != TH_FEATURE_RESOURCE)
        return is_offered(view, found) ? found : NULL;
    size_t servers = 0;
    TH_EACH (const th_entry, entry, &view->catalog->others) {
        if (entry->tool->feature == TH_FEATURE_TEMPLATE && fits_template(entry->name, name) &&
            is_offered(view, entry))
            return entry;
        if (entry->tool->feature == TH_FEATURE_UNLISTED && is_offered(view, entry) && !servers++)
            found = entry;
    }
    return servers == 1 ? found : NULL;
}

size_t th_features_uri_prefix(const th_entry *entry) {
    return strlen(entry->name) - strlen(entry->tool->name);
}

static const th_entry *find_own(const th_catalog *catalog, const th_tool *tool, const char *uri) {
    TH_EACH (const th_entry, entry, &catalog->others) {
        const th_tool *other = entry->tool;
        if (other->owner == tool->owner &&
            (other->feature == TH_FEATURE_TEMPLATE
                 ? fits_template(other->name, uri)
                 : other->feature == TH_FEATURE_RESOURCE && strcmp(other->name, uri) == 0))
            return entry;
    }
    return NULL;
}

void th_features_mend_links(const th_catalog *catalog, const th_tool *tool, th_json *result) {
    TH_JSON_EACH (part, th_json_if_array(th_json_get(result, "content"))) {
        th_json *holder = th_json_get(part, "resource") ?: part;
        const char *uri = th_json_get_text(holder, "uri");
        const th_entry *entry = uri ? find_own(catalog, tool, uri) : NULL;
        char *offered =
            entry ? th_sprintf("%.*s%s", (int)th_features_uri_prefix(entry), entry->name, uri)
                  : NULL;
        if (offered)
            th_json_set(holder, "uri", th_json_string(offered));
        free(offered);
    }
}
