/* View, write, insert and list, under AgentScope's names. Lines are counted from 1. */
#include "roots.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_SIZE = 16 << 20, MAX_LISTED = 1000 };

typedef struct {
    const char *text;
    size_t length;
    long lines;
} document;

/* Its `text` is NULL on failure. */
static document read_document(th_call *call, const char *path) {
    int fd = open_beneath(call, path, O_RDONLY | O_NONBLOCK);
    struct stat status;
    document d = {0};
    if (fd < 0)
        return d;
    char *text = NULL;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        th_fail(call, "%s is not a regular file", path);
    else if (status.st_size > MAX_FILE_SIZE)
        th_fail(call, "%s is over the limit of 16 MiB", path);
    else if ((text = th_alloc(call, (size_t)status.st_size + 1)) &&
             read(fd, text, (size_t)status.st_size) != (ssize_t)strlen(text))
        th_fail(call, "%s is not UTF-8 text", path);
    else if (text)
        d = (document){text, strlen(text), 0};
    for (size_t i = 0; i < d.length; i++)
        d.lines += d.text[i] == '\n' || i + 1 == d.length;
    close(fd);
    return d;
}

/* Where a line starts, or the end. A byte order mark stays before the first. */
static size_t offset_of(document d, long line) {
    const char *at = d.text + (strncmp(d.text, "\uFEFF", 3) == 0 ? 3 : 0);
    for (; line > 1 && *at; line--)
        at += strcspn(at, "\n") + (at[strcspn(at, "\n")] == '\n');
    return (size_t)(at - d.text);
}

/* "3,7" or "[3, 7]"; a negative number counts from the end. */
static bool read_range(th_call *call, const char *text, document d, long *first, long *last) {
    const char *start = text + strspn(text, "[( ");
    char *middle = NULL, *end = NULL;
    *first = strtol(start, &middle, 10);
    *last = strtol(middle + strspn(middle, ", "), &end, 10);
    bool is_pair = middle > start && strchr(middle, ',') && end > strchr(middle, ',') + 1 &&
                   !end[strspn(end, "]) ")];
    *first = *first >= 0 ? *first : *first < -d.lines ? 1 : d.lines + *first + 1;
    *last = *last < 0 ? d.lines + *last + 1 : *last < d.lines ? *last : d.lines;
    if (is_pair && *first >= 1 && *first <= *last)
        return true;
    th_fail(call, "ranges must be \"start,end\", within the file's %ld lines, but is \"%.40s\"",
            d.lines, text);
    return false;
}

static const char *view_text_file(th_call *call, const char *path, const char *ranges) {
    document d = read_document(call, path);
    long first = 1, last = d.lines;
    if (!d.text || (ranges && *ranges && !read_range(call, ranges, d, &first, &last)))
        return NULL;
    size_t room = d.length + (size_t)(last - first + 1) * sizeof "16777216: \n" + 1, used = 0;
    char *out = th_alloc(call, room);
    const char *line = d.text + offset_of(d, first);
    for (long number = first; out && number <= last; number++) {
        size_t length = strcspn(line, "\n");
        used += (size_t)snprintf(out + used, room - used, "%ld: %.*s\n", number,
                                 (int)(length - (length && line[length - 1] == '\r')), line);
        line += length + (line[length] == '\n');
    }
    return d.length ? out : "(the file is empty)";
}

/* Puts whole lines in the place of those from `first` up to `after`, with the file's own line ends.
 */
static bool splice_lines(th_call *call, const char *path, document d, long first, long after,
                         const char *content) {
    size_t start = offset_of(d, first), end = offset_of(d, after), used = start;
    const char *newline = strstr(d.text, "\r\n") ? "\r\n" : "\n";
    char *out = th_alloc(call, d.length + 2 * strlen(content) + 2 * sizeof "\r\n");
    if (!out)
        return false;
    memcpy(out, d.text, start);
    if (first > 1 && d.text[start - 1] != '\n')
        used = (size_t)(stpcpy(out + used, newline) - out);
    for (size_t length; *content; content += length + (content[length] == '\n')) {
        length = strcspn(content, "\n");
        char *line_end =
            mempcpy(out + used, content, length - (length && content[length - 1] == '\r'));
        used = (size_t)(stpcpy(line_end, newline) - out);
    }
    memcpy(out + used, d.text + end, d.length - end);
    return replace_beneath(call, path, out, used + d.length - end);
}

static const char *write_text_file(th_call *call, const char *path, const char *content,
                                   const char *ranges) {
    if (!ranges || !*ranges)
        return replace_beneath(call, path, content, strlen(content))
                   ? th_format(call, "Wrote %s.", path)
                   : NULL;
    document d = read_document(call, path);
    long first = 0, last = 0;
    bool ok = d.text && read_range(call, ranges, d, &first, &last) &&
              splice_lines(call, path, d, first, last + 1, content);
    return ok ? th_format(call, "Replaced lines %ld to %ld of %s.", first, last, path) : NULL;
}

static const char *insert_text_file(th_call *call, const char *path, const char *content,
                                    long line) {
    document d = read_document(call, path);
    bool fits = d.text && line <= d.lines + 1;
    if (d.text && !fits)
        th_fail(call, "line_number must be from 1 to %ld", d.lines + 1);
    return fits && splice_lines(call, path, d, line, line, *content ? content : "\n")
               ? th_format(call, "Inserted at line %ld of %s.", line, path)
               : NULL;
}

static int is_listed(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static const char *list_directory(th_call *call, const char *path) {
    int fd = open_beneath(call, path, O_RDONLY | O_DIRECTORY);
    struct dirent **entries = NULL;
    int count = fd < 0 ? 0 : scandirat(fd, ".", &entries, is_listed, alphasort);
    if (count < 0)
        th_fail(call, "cannot list %s: %s", path, strerror(errno));
    char *out = count > 0 ? th_alloc(call, MAX_LISTED * (sizeof entries[0]->d_name + 2)) : NULL,
         *end = out;
    for (int i = 0; i < count; i++) {
        if (out && i < MAX_LISTED)
            end = stpcpy(stpcpy(end, entries[i]->d_name),
                         entries[i]->d_type == DT_DIR ? "/\n" : "\n");
        free(entries[i]);
    }
    free(entries);
    if (fd >= 0)
        close(fd);
    return count > MAX_LISTED && out ? th_format(call, "%s(and %d more)", out, count - MAX_LISTED) : out ?: "(the folder is empty)";
}

#define FILE_PATH (th_string, file_path, "The file", .length = {1, 4096}, .path = true)

TH_TOOL(th_string, view_text_file, "Read a text file, with line numbers.",
        TH_PARAMS(TH_CALL, FILE_PATH,
                  (th_string, ranges, "Only these lines, as \"start,end\"; -1 is the last",
                   .optional = true)),
        .read_only = true, .concurrency_safe = true);

TH_TOOL(th_string, write_text_file,
        "Create or overwrite a text file, or replace some of its lines.",
        TH_PARAMS(TH_CALL, FILE_PATH, (th_string, content, "The new text"),
                  (th_string, ranges, "The lines to replace, as \"start,end\"", .optional = true)));

TH_TOOL(th_string, insert_text_file, "Insert lines into a text file.",
        TH_PARAMS(TH_CALL, FILE_PATH, (th_string, content, "The new lines"),
                  (long, line_number, "The number that the first of them gets",
                   .range = {1, TH_NO_LIMIT})));

TH_TOOL(th_string, list_directory, "List what is in a folder.",
        TH_PARAMS(TH_CALL, (th_string, dir_path, "The folder", .default_value = "\".\"",
                            .length = {0, 4096}, .path = true)),
        .read_only = true, .concurrency_safe = true);

TH_PATHS(paths, .locate = locate);

TH_PLUGIN("files", "1.0.0",
          TH_TOOLS(view_text_file, write_text_file, insert_text_file, list_directory),
          .start = check_roots, .extensions = paths, .settings = "roots");
