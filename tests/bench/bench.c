/* Runs add(a, b) over stdio on each contender, in turns, and checks every answer.
 *
 *     bench NAME COMMAND [NAME COMMAND...]      each is compared with the first */
#include "base/buf.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 5,
    WARM_UP = 20000,
    CALLS = 100000,
    SINGLE_CALLS = 10000,
    IN_FLIGHT = 32,
    CHUNK = 65536
};
enum { READY_MS, RATE, SINGLE_US, MEMORY_MB, MEASURES };

static const char *const titles[MEASURES] = {"ms to the first tool list", "calls/s, 32 in flight",
                                             "µs a call, one at a time", "MB of peak memory"};

typedef struct {
    pid_t pid;
    FILE *input;
    int output;
    th_buf unread;
    size_t start;
} server;

static _Noreturn void give_up(const char *why, const char *detail) {
    fprintf(stderr, "bench: %s: %s\n", why, detail);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static server launch(const char *command) {
    int in[2], out[2];
    if (pipe2(in, O_CLOEXEC) != 0 || pipe2(out, O_CLOEXEC) != 0)
        give_up("cannot make pipes for", command);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    server s = {.input = fdopen(in[1], "w"), .output = out[0]};
    char *line = th_sprintf("exec %s", command);
    if (posix_spawnp(&s.pid, "sh", &actions, NULL, (char *[]){"sh", "-c", line, NULL}, environ) !=
        0)
        give_up("cannot start", command);
    posix_spawn_file_actions_destroy(&actions);
    free(line);
    close(in[0]);
    close(out[1]);
    return s;
}

/* What has been written is sent only when this has to wait, as a pipelining client would do. */
static const char *next_line(server *s) {
    char *end;
    while (!(end = strchr(th_buf_text(&s->unread) + s->start, '\n'))) {
        fflush(s->input);
        th_buf_drop(&s->unread, s->start);
        s->start = 0;
        ssize_t got = read(s->output, th_buf_reserve(&s->unread, CHUNK), CHUNK);
        if (got <= 0)
            give_up("the server ended after", th_buf_text(&s->unread));
        th_buf_resize(&s->unread, s->unread.length + (size_t)got);
    }
    const char *line = s->unread.text + s->start;
    s->start = (size_t)(end + 1 - s->unread.text);
    *end = '\0';
    return line;
}

static void shake_hands(server *s) {
    fputs("{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"initialize\",\"params\":{\"protocolVersion\":"
          "\"2025-11-25\","
          "\"capabilities\":{},\"clientInfo\":{\"name\":\"bench\",\"version\":\"1\"}}}\n",
          s->input);
    next_line(s);
    fputs("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n"
          "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"tools/list\"}\n",
          s->input);
    const char *listing = next_line(s);
    if (!strstr(listing, "\"name\":\"add\""))
        give_up("add is not listed", listing);
}

/* Returns the seconds that it took. */
static double call_many(server *s, int calls, int in_flight) {
    double start = now();
    for (int sent = 0, answered = 0; answered < calls; answered++) {
        while (sent < calls && sent - answered < in_flight) {
            sent++;
            fprintf(s->input,
                    "{\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"tools/"
                    "call\",\"params\":{\"name\":\"add\","
                    "\"arguments\":{\"a\":%d,\"b\":0.5}}}\n",
                    sent, sent);
        }
        const char *line = next_line(s), *id = strstr(line, "\"id\":"),
                   *text = strstr(line, "\"text\":\"");
        if (!id || !text || strtod(text + 8, NULL) != strtod(id + 5, NULL) + 0.5)
            give_up("a wrong answer", line);
    }
    return now() - start;
}

static FILE *open_proc(long pid, const char *name) {
    char *path = th_sprintf("/proc/%ld/task/%ld/%s", pid, pid, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

/* Of the process and all its descendants. */
static double peak_megabytes(long pid) {
    double total = 0;
    char *word = NULL;
    size_t capacity = 0;
    FILE *status = open_proc(pid, "status"), *children = open_proc(pid, "children");
    while (status && getline(&word, &capacity, status) > 0)
        total += strncmp(word, "VmHWM:", 6) == 0 ? strtod(word + 6, NULL) / 1024 : 0;
    while (children && getdelim(&word, &capacity, ' ', children) > 0)
        total += peak_megabytes(strtol(word, NULL, 10));
    if (status)
        fclose(status);
    if (children)
        fclose(children);
    free(word);
    return total;
}

static void measure(const char *command, double figures[MEASURES][ROUNDS], int round) {
    double start = now();
    server s = launch(command);
    shake_hands(&s);
    figures[READY_MS][round] = (now() - start) * 1e3;
    call_many(&s, WARM_UP, IN_FLIGHT);
    figures[RATE][round] = CALLS / call_many(&s, CALLS, IN_FLIGHT);
    figures[SINGLE_US][round] = call_many(&s, SINGLE_CALLS, 1) / SINGLE_CALLS * 1e6;
    figures[MEMORY_MB][round] = peak_megabytes(s.pid);
    fclose(s.input);
    waitpid(s.pid, NULL, 0);
    close(s.output);
    th_buf_free(&s.unread);
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, ascending);
    return values[ROUNDS / 2];
}

int main(int argc, char **argv) {
    int count = argc / 2;
    if (argc < 5 || argc % 2 == 0)
        give_up("usage", "bench NAME COMMAND NAME COMMAND...");
    double(*figures)[MEASURES][ROUNDS] = th_calloc((size_t)count, sizeof *figures);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < count; i++)
            measure(argv[2 + 2 * i], figures[i], round);
    for (int m = 0; m < MEASURES; m++) {
        printf("%s\n", titles[m]);
        for (int i = 0; i < count; i++)
            printf("  %-28s %10.1f  %6.3f x %s\n", argv[1 + 2 * i], median(figures[i][m]),
                   median(figures[i][m]) / median(figures[0][m]), argv[1]);
    }
    free(figures);
    return 0;
}
