/* Built from events and not from libyaml's own tree, so that deep nesting and aliases that
 * multiply are refused before they cost anything. */
#include "base/yaml.h"

#include "base/error.h"
#include "base/map.h"

#include <string.h>
#include <strings.h>
#include <yaml.h>

enum { MAX_DEPTH = 32, MAX_ALIASED_BYTES = 1 << 20 };

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    th_map anchors; /* names to JSON text */
    th_list owned;
    size_t copied, *line;
    char **error;
} reader;

static bool next(reader *r) {
    yaml_event_delete(&r->event);
    bool ok = yaml_parser_parse(&r->parser, &r->event);
    *r->line = (ok ? r->event.start_mark.line : r->parser.problem_mark.line) + 1;
    return ok || TH_FAIL(r->error, "%s", r->parser.problem ?: "it cannot be read");
}

static bool may_copy(reader *r, const char *text) {
    return (r->copied += strlen(text)) <= MAX_ALIASED_BYTES ||
           TH_FAIL(r->error, "its anchors and aliases expand to more than 1 MiB");
}

static th_json *read_scalar(const yaml_event_t *event) {
    const char *text = (const char *)event->data.scalar.value;
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
    return is_null ? th_json_null() : th_json_string(text);
}

static th_json *read_alias(reader *r) {
    const char *name = (const char *)r->event.data.alias.anchor;
    const char *text = th_map_get(&r->anchors, name);
    if (!text)
        th_error_set(r->error, "*%s is an alias with no anchor", name);
    return text && may_copy(r, text) ? th_json_parse(text, strlen(text), TH_JSON_STRICT, r->error)
                                     : NULL;
}

static th_json *read_node(reader *r, int depth);

static bool read_member(reader *r, th_json *object, th_map *seen, int depth) {
    th_json *key = read_node(r, depth);
    /* As text, a key inside a key would have its escapes doubled at each level. */
    if (th_json_is_object(key) || th_json_is_array(key))
        th_error_set(r->error, "a key must be text");
    char *name = *r->error ? NULL : th_json_to_text(key);
    if (name && th_map_get(seen, name))
        th_error_set(r->error, "the key \"%.80s\" appears twice", name);
    th_json *value = !*r->error && next(r) ? read_node(r, depth) : NULL;
    if (value)
        th_map_put(seen, th_json_key(th_json_add(object, name, value)), value);
    th_json_free(key);
    free(name);
    return value != NULL;
}

static th_json *read_container(reader *r, bool is_mapping, int depth) {
    th_json *container = is_mapping ? th_json_object() : th_json_array();
    th_map seen = {0};
    bool ok = depth <= MAX_DEPTH || TH_FAIL(r->error, "it is nested more than %d deep", MAX_DEPTH);
    while (ok && next(r) && r->event.type != YAML_MAPPING_END_EVENT &&
           r->event.type != YAML_SEQUENCE_END_EVENT)
        ok = is_mapping ? read_member(r, container, &seen, depth)
                        : th_json_push(container, read_node(r, depth)) != NULL;
    th_map_free(&seen);
    return container;
}

static const yaml_char_t *anchor_of(const yaml_event_t *event) {
    if (event->type == YAML_SCALAR_EVENT)
        return event->data.scalar.anchor;
    return event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                   : event->data.sequence_start.anchor;
}

/* Starts at the node's first event and stops at its last. */
static th_json *read_node(reader *r, int depth) {
    if (r->event.type == YAML_ALIAS_EVENT)
        return read_alias(r);
    char *anchor = th_strdup((const char *)anchor_of(&r->event));
    th_json *value = r->event.type == YAML_SCALAR_EVENT
                         ? read_scalar(&r->event)
                         : read_container(r, r->event.type == YAML_MAPPING_START_EVENT, depth + 1);
    if (anchor) {
        char *text = th_json_print(value);
        th_list_add(&r->owned, anchor);
        th_list_add(&r->owned, text);
        th_map_put(&r->anchors, anchor, text);
        may_copy(r, text);
    }
    if (!*r->error)
        return value;
    th_json_free(value);
    return NULL;
}

static th_json *read_document(reader *r) {
    do {
        if (!next(r))
            return NULL;
    } while (r->event.type == YAML_STREAM_START_EVENT ||
             r->event.type == YAML_DOCUMENT_START_EVENT);
    if (r->event.type == YAML_STREAM_END_EVENT)
        return th_json_null();
    th_json *value = read_node(r, 0);
    while (value && next(r) && r->event.type == YAML_DOCUMENT_END_EVENT)
        continue;
    if (!*r->error && r->event.type != YAML_STREAM_END_EVENT)
        th_error_set(r->error, "a second document starts here");
    if (!*r->error)
        return value;
    th_json_free(value);
    return NULL;
}

th_json *th_yaml_parse(const char *text, size_t length, size_t *line, char **error) {
    reader r = {.line = line, .error = error};
    th_must(yaml_parser_initialize(&r.parser) ? &r : NULL);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text, length);
    th_json *value = read_document(&r);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    th_map_free(&r.anchors);
    th_list_free_all(&r.owned);
    return value;
}
