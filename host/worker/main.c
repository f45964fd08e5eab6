/* toolhost-worker: what the host does in other processes. It links against little, to start fast.
 *
 *     toolhost-worker run COMMAND [ARGUMENT...]   runs a program, under a supervisor
 *     toolhost-worker probe FILE                  loads a plugin there, and reports on it */
#include "base/error.h"
#include "base/json.h"
#include "plugin/module.h"
#include "worker/supervise.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NOT_FOUND = 127, NOT_RUNNABLE = 126 };

static int run(char **command) {
    execvp(command[0], command);
    int cause = errno;
    fprintf(stderr, "cannot run %s: %s\n", command[0], strerror(cause));
    if (cause == ENOENT && strchr(command[0], ' '))
        fputs("hint: in tools.json, \"command\" is the program alone, and \"args\" has the rest\n",
              stderr);
    return cause == ENOENT ? NOT_FOUND : NOT_RUNNABLE;
}

static int probe(const char *path) {
    int report = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IONBF, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    char *error = NULL;
    const th_module *module = th_module_open(path, &error);
    th_json *verdict = th_json_object();
    th_json_add_text(verdict, module ? "name" : "error", module ? module->def.name : error);
    return dprintf(report, "%s\n", th_json_print(verdict)) < 0;
}

int main(int argc, char **argv) {
    bool is_probe = argc == 3 && strcmp(argv[1], "probe") == 0;
    if (!is_probe && (argc < 3 || strcmp(argv[1], "run") != 0)) {
        fputs("toolhost-worker is started by toolhost, and is of no use by itself\n", stderr);
        return 2;
    }
    th_supervise();
    /* Not exit: a probed plugin's destructors have no business running. */
    _exit(is_probe ? probe(argv[2]) : run(argv + 2));
}
