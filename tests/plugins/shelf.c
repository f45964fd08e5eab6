/* A repository that reads "PATH=CONTENT" lines from a file, which may be a FIFO that nobody writes.
 * A "|" in the content is a line end. */
#include <toolhost/plugin.h>

#include <stdlib.h>

static const char *fetch(th_call *call, const char *known, th_skill_sink *sink) {
    (void)known;
    FILE *file = fopen(th_config_path(call, th_setting(call, "file", "")), "re");
    char *text = th_alloc(call, 1 << 16);
    if (!file) {
        th_fail(call, "no answer with the token %s", th_setting(call, "token", ""));
        return NULL;
    }
    const char *version = th_format(call, "%zu", fread(text, 1, (1 << 16) - 1, file));
    fclose(file);
    for (char *line; (line = strsep(&text, "\n")) && *line;) {
        const char *path = strsep(&line, "=");
        for (char *end = line; (end = strchr(end, '|'));)
            *end = '\n';
        sink->add(sink, &(th_skill_file){path, line, strlen(line), false});
    }
    return version;
}

TH_REPOSITORY(repository, .type = "shelf", .keys = "file, token", .fetch = fetch);
TH_PLUGIN("shelf", "1", TH_TOOLS(), .extensions = repository);
