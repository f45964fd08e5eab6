#include "shell.h"

#include "../common/work.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#define HOME "/home/user"

/* Each mount costs time. Past this many skills, only those in use are mounted. */
enum { MAX_SKILLS_MOUNTED = 64, MAX_DEPTH_SEARCHED = 4 };

typedef struct {
    th_call *call;
    launch *out;
    void (*mount)(th_call *call, words *command, const char *from, const char *to, bool writable);
    bool has_network, has_home;
    const char *memory, *processes;
} builder;

bool is_sandbox(th_call *call, const char *name) {
    return strcasecmp(th_setting(call, "sandbox", "bubblewrap"), name) == 0;
}

const char *place_skill(th_call *call, const char *name, const char *folder) {
    if (is_sandbox(call, "none"))
        return folder;
    return strchr(name, '/') || *name == '.' ? NULL : th_format(call, "/skills/%s", name);
}

static bool mentions(words command, const char *text) {
    for (size_t i = 0; i < command.count; i++)
        if (strstr(command.items[i], text))
            return true;
    return false;
}

static bool is_private(const char *name) {
    return strcmp(name, ".git") == 0 ||
           (strncmp(name, ".env", strlen(".env")) == 0 && !strcasestr(name, "example") &&
            !strcasestr(name, "sample") && !strcasestr(name, "template"));
}

/* A skill's folder is often a checkout, with its author's keys in it. */
static void hide_private_files(const builder *b, const char *folder, const char *place, int depth) {
    th_call *call = b->call;
    words *out = &b->out->command;
    DIR *listing = depth ? opendir(folder) : NULL;
    for (struct dirent *item; listing && (item = readdir(listing));) {
        const char *name = item->d_name;
        struct stat status;
        if ((!is_private(name) &&
             (*name == '.' || item->d_type == DT_REG || strcmp(name, "node_modules") == 0)) ||
            fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        const char *inside = th_format(call, "%s/%s", place, name);
        if (is_private(name) && S_ISREG(status.st_mode))
            b->mount(call, out, "/dev/null", inside, false);
        else if (!S_ISDIR(status.st_mode))
            continue;
        else if (!is_private(name))
            hide_private_files(b, th_format(call, "%s/%s", folder, name), inside, depth - 1);
        else if (is_sandbox(call, "bubblewrap"))
            ADD_WORDS(call, out, "--tmpfs", inside, "--remount-ro", inside);
        else
            ADD_WORDS(call, out, "--tmpfs", inside);
    }
    if (listing)
        closedir(listing);
}

/* Those that the command names, and those that they require. */
static words skills_in_use(th_call *call, words names, words command) {
    words used = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (!mentions(command, th_format(call, "/skills/%s", names.items[i])))
            continue;
        words needed = split_list(call, th_skill_needs(call, names.items[i]), "\n");
        add_word(call, &needed, names.items[i]);
        for (size_t j = 0; j < needed.count; j++)
            if (!has_word(used, needed.items[j]))
                add_word(call, &used, needed.items[j]);
    }
    return used;
}

static void mount_skills(const builder *b, words command) {
    th_call *call = b->call;
    words names = split_list(call, th_skill_names(call), "\n");
    if (names.count > MAX_SKILLS_MOUNTED)
        names = skills_in_use(call, names, command);
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = th_skill_folder(call, names.items[i]),
                   *place = folder ? place_skill(call, names.items[i], folder) : NULL;
        if (!place || access(folder, F_OK) != 0)
            continue;
        b->mount(call, &b->out->command, folder, place, false);
        hide_private_files(b, folder, place, MAX_DEPTH_SEARCHED);
    }
}

static const char *home_folder(th_call *call) {
    return th_format(call, "%s/.home", user_folder(call));
}

static void mount_grants(const builder *b, words command, const char *work) {
    th_call *call = b->call;
    words folders = split_list(call, th_setting(call, "read_only_roots", NULL), ",");
    for (size_t i = 0; i < folders.count; i++) {
        char *real = th_alloc(call, PATH_MAX);
        if (!real || !realpath(th_config_path(call, folders.items[i]), real))
            continue;
        b->mount(call, &b->out->command, real, real, false);
        if (*folders.items[i] == '/' && strcmp(folders.items[i], real) != 0)
            b->mount(call, &b->out->command, real, folders.items[i], false);
    }
    if (!work)
        return;
    b->mount(call, &b->out->command, work, WORK, true);
    if (b->has_home)
        b->mount(call, &b->out->command, home_folder(call), HOME, true);
    mount_skills(b, command);
}

/* Values go through the environment, since anyone can read a process's arguments. */
static words variables(const builder *b, const char *home) {
    th_call *call = b->call;
    words list = {0}, names = split_list(call, th_setting(call, "env", NULL), ","),
          folders = split_list(call, th_setting(call, "path", NULL), ",");
    words keys = split_list(call, th_about_host(call, "settings"), "\n");
    for (size_t i = 0; i < keys.count; i++)
        if (strncmp(keys.items[i], "env.", strlen("env.")) == 0 &&
            !has_word(names, keys.items[i] + strlen("env.")))
            add_word(call, &names, keys.items[i] + strlen("env."));
    const char *path = "";
    for (size_t i = 0; i < folders.count; i++)
        path = th_format(call, "%s%s:", path,
                         realpath(th_config_path(call, folders.items[i]), th_alloc(call, PATH_MAX))
                             ?: folders.items[i]);
    ADD_WORDS(call, &list, th_format(call, "PATH=%s/usr/local/bin:/usr/bin:/bin", path),
              th_format(call, "HOME=%s", home), "LANG=C.UTF-8");
    for (size_t i = 0; i < names.count; i++) {
        const char *value =
            th_setting(call, th_format(call, "env.%s", names.items[i]), getenv(names.items[i]));
        if (value)
            add_word(call, &list, th_format(call, "%s=%s", names.items[i], value));
    }
    return list;
}

static void bind_for_bubblewrap(th_call *call, words *command, const char *from, const char *to,
                                bool writable) {
    /* It would make the folders above for root alone. */
    for (const char *slash = to; (slash = strchr(slash + 1, '/'));)
        ADD_WORDS(call, command, "--dir", th_format(call, "%.*s", (int)(slash - to), to));
    ADD_WORDS(call, command, writable ? "--bind" : "--ro-bind", from, to);
}

static void use_bubblewrap(builder *b, words command, const char *work) {
    static const char *const system[] = {"/usr",
                                         "/bin",
                                         "/sbin",
                                         "/lib",
                                         "/lib32",
                                         "/lib64",
                                         "/etc/alternatives",
                                         "/etc/ld.so.cache",
                                         "/etc/localtime",
                                         "/etc/ssl/certs",
                                         "/etc/ssl/openssl.cnf",
                                         "/etc/resolv.conf",
                                         "/etc/hosts",
                                         "/etc/nsswitch.conf",
                                         "/etc/fonts"};
    th_call *call = b->call;
    words *out = &b->out->command;
    bool is_root = geteuid() == 0;
    b->mount = bind_for_bubblewrap;
    ADD_WORDS(call, out, "bwrap", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
              "--unshare-cgroup-try", "--die-with-parent", "--new-session", "--cap-drop", "ALL");
    if (is_root)
        ADD_WORDS(call, out, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add",
                  "CAP_SETPCAP");
    else
        ADD_WORDS(call, out, "--unshare-user");
    if (!b->has_network)
        ADD_WORDS(call, out, "--unshare-net");
    for (size_t i = 0; i < sizeof system / sizeof *system; i++)
        if (access(system[i], F_OK) == 0)
            b->mount(call, out, system[i], system[i], false);
    ADD_WORDS(call, out, "--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--size", b->memory,
              "--tmpfs", "/tmp", "--perms", "1777", "--size", b->memory, "--tmpfs", "/dev/shm",
              "--remount-ro", "/dev");
    mount_grants(b, command, work);
    ADD_WORDS(call, out, "--remount-ro", "/", "--chdir", "/", "--");
    if (is_root)
        ADD_WORDS(call, out, "/usr/bin/setpriv", th_format(call, "--reuid=%d", NOBODY),
                  th_format(call, "--regid=%d", NOBODY), "--clear-groups", "--bounding-set=-all",
                  "--inh-caps=-all", "--");
    ADD_WORDS(call, out, "/usr/bin/env", "-C", work ? WORK : "/", "/usr/bin/prlimit",
              th_format(call, "--data=%s", b->memory), th_format(call, "--nproc=%s", b->processes),
              "--core=0", "--");
    b->out->environment = variables(b, b->has_home ? HOME : "/tmp");
}

/* Docker reads the value as a line of CSV. */
static const char *csv_field(th_call *call, const char *key, const char *value) {
    const char *field = "";
    for (const char *quote; (quote = strchr(value, '"')); value = quote + 1)
        field = th_format(call, "%s%.*s\"\"", field, (int)(quote - value), value);
    return th_format(call, "\"%s=%s%s\"", key, field, value);
}

static void bind_for_docker(th_call *call, words *command, const char *from, const char *to,
                            bool writable) {
    ADD_WORDS(call, command, "--mount",
              th_format(call, "type=bind,%s,%s%s", csv_field(call, "source", from),
                        csv_field(call, "target", to), writable ? "" : ",readonly"));
}

static void use_docker(builder *b, words command, const char *work) {
    th_call *call = b->call;
    words *out = &b->out->command, inside = variables(b, b->has_home ? HOME : "/tmp");
    const char *engine = is_sandbox(call, "podman") ? "podman" : "docker",
               *name = th_format(call, "toolhost-%08x%08x", arc4random(), arc4random());
    b->mount = bind_for_docker;
    ADD_WORDS(call, &b->out->clean_up, engine, "rm", "--force", name);
    ADD_WORDS(call, out, engine, "run", "--rm", "--init", "--name", name, "--cap-drop", "ALL",
              "--security-opt", "no-new-privileges", "--read-only", "--tmpfs", "/tmp", "--memory",
              b->memory, "--memory-swap", b->memory, "--pids-limit", b->processes, "--workdir",
              work ? WORK : "/", "--user",
              geteuid() ? th_format(call, "%u:%u", geteuid(), getegid())
                        : th_format(call, "%d:%d", NOBODY, NOBODY));
    if (!b->has_network)
        ADD_WORDS(call, out, "--network", "none");
    if (is_sandbox(call, "podman") && geteuid())
        ADD_WORDS(call, out, "--userns", "keep-id");
    mount_grants(b, command, work);
    /* The engine's own program needs the host's variables, and passes on only those named. */
    for (size_t i = 0; i < inside.count; i++) {
        bool is_granted = i >= 3;
        ADD_WORDS(call, out, "--env",
                  is_granted
                      ? th_format(call, "%.*s", (int)strcspn(inside.items[i], "="), inside.items[i])
                      : inside.items[i]);
        if (is_granted)
            add_word(call, &b->out->environment, inside.items[i]);
    }
    for (char **variable = environ; *variable; variable++)
        add_word(call, &b->out->environment, *variable);
    ADD_WORDS(call, out, "--entrypoint", "", th_setting(call, "image", "debian:stable-slim"));
}

bool enclose(th_call *call, words command, const char *work, launch *out) {
    builder b = {call,
                 out,
                 NULL,
                 switch_setting(call, "network"),
                 switch_setting(call, "home"),
                 th_format(call, "%lld", number_setting(call, "memory", "1GB")),
                 th_format(call, "%lld", number_setting(call, "processes", "256"))};
    if (work &&
        (!make_own_folder(call, work) || (b.has_home && !make_own_folder(call, home_folder(call)))))
        return false;
    if (is_sandbox(call, "bubblewrap")) {
        use_bubblewrap(&b, command, work);
    } else if (is_sandbox(call, "docker") || is_sandbox(call, "podman")) {
        use_docker(&b, command, work);
    } else if (is_sandbox(call, "none")) {
        out->folder = work;
        out->environment = variables(&b, b.has_home ? home_folder(call) : work ?: "/");
    } else {
        th_fail(call, "setting.sandbox must be bubblewrap, docker, podman or none");
        return false;
    }
    for (size_t i = 0; i < command.count; i++)
        add_word(call, &out->command, command.items[i]);
    return true;
}
