/* The YAML between the two "---" lines that start a Markdown file. */
#ifndef TH_BASE_FRONT_MATTER_H
#define TH_BASE_FRONT_MATTER_H

#include "base/json.h"

enum { TH_MAX_FRONT_MATTER = 64 << 10 };

/* `text` has "\n" line ends. Returns an object whose scalars are all strings or null, and points
 * `*body` at what follows. A value that is not YAML, as in `description: Use for: maps`, is taken
 * as the text that it is. Returns NULL on failure, with a message that starts with `path`. */
th_json *th_front_matter_parse(const char *path, const char *text, const char **body, char **error);

/* A member, in any letter case; NULL if it is absent or null. */
const th_json *th_front_matter_get(const th_json *front_matter, const char *key);

#endif
