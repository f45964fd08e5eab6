/* Appends a line of JSON for each tool call that ends. */
#include <toolhost/plugin.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Opened for each line, so that the file can be rotated at any time. */
static int open_log(th_call *call) {
    const char *path = th_config_path(call, th_setting(call, "path", "audit.jsonl"));
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        th_fail(call, "cannot write the audit log %s: %s", path, strerror(errno));
    return fd;
}

static void check_log(th_call *call) {
    int fd = open_log(call);
    if (fd >= 0)
        close(fd);
}

static bool records(th_call *call, const char *what) {
    return strstr(th_setting(call, "record", "arguments"), what) != NULL;
}

/* What could not be recorded does not run. */
static const char *before_tool(th_call *call, const char *tool, const char *arguments) {
    (void)tool, (void)arguments;
    check_log(call);
    return NULL;
}

static const char *about(th_call *call, const char *key) {
    return th_quote(call, th_about_call(call, key));
}

/* A line that a full disk cuts short is taken back, so that the next one does not join it. */
static bool append(int fd, const char *line) {
    flock(fd, LOCK_EX);
    off_t end = lseek(fd, 0, SEEK_END);
    if (dprintf(fd, "%s", line) >= 0)
        return true;
    int cause = errno;
    if (ftruncate(fd, end) == 0)
        errno = cause;
    return false;
}

static const char *after_tool(th_call *call, const char *tool, const char *result) {
    char now[sizeof "2026-12-25T16:31:13Z"] = "";
    strftime(now, sizeof now, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    const char *line =
        th_format(call,
                  "{\"version\":1,\"time\":\"%s\",\"tool\":%s,\"source\":%s,\"route\":%s,\"user\":%"
                  "s,\"session\":%s,\"outcome\":%s,\"duration_ms\":%s%s%s}\n",
                  now, th_quote(call, tool), about(call, "source"), about(call, "route"),
                  th_quote(call, th_user_id(call)), th_quote(call, th_session_id(call)),
                  about(call, "outcome"), th_about_call(call, "duration_ms"),
                  records(call, "argument")
                      ? th_format(call, ",\"arguments\":%s", th_about_call(call, "arguments"))
                      : "",
                  records(call, "result") ? th_format(call, ",\"result\":%s", result) : "");
    int fd = open_log(call);
    if (fd >= 0 && !append(fd, line))
        th_log(call, TH_LOG_ERROR, "a call of %s is missing from the audit log: %s", tool,
               strerror(errno));
    if (fd >= 0)
        close(fd);
    return NULL;
}

/* The outermost, so that it records what the caller got. */
TH_HOOKS(hooks, .order = INT32_MIN, .before_tool = before_tool, .after_tool = after_tool);

TH_PLUGIN("audit", "1.0.0", TH_TOOLS(), .start = check_log, .extensions = hooks,
          .settings = "path, record");
