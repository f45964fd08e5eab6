/* A catalog's prompts and resources. They are in their source's group, or else in the groups of its
 * tools if all of those have one. That decides who is allowed them; they need no equipping. */
#ifndef TH_TOOLKIT_FEATURES_H
#define TH_TOOLKIT_FEATURES_H

#include "toolkit/view.h"

/* For a catalog being built, from its sources in order of precedence. */
void th_features_add(th_catalog *catalog, const th_list *sources);

/* A resource is found by its URI, then by a template, then at the server whose name is its prefix,
 * and then at the caller's only server that has any. Returns NULL unless the caller may have it. */
const th_entry *th_features_find(const th_view *view, th_feature feature, const char *name);
void th_features_list(const th_view *view, th_feature feature, th_list *entries);
/* Whether the source of `other` lists this URI of its own, and the caller may not have it. */
bool th_features_withholds(const th_view *view, const th_entry *other, const char *uri);
/* How many bytes of a URI that has led to this entry are a prefix, which its source does not know.
 */
size_t th_features_uri_prefix(const th_entry *entry, const char *uri);

/* Gives the links in a result the URIs under which its source's resources are offered. */
void th_features_mend_links(const th_view *view, const th_tool *tool, th_json *result);

#endif
