/* The folders that the shell and the file tools share. */
#ifndef PLUGINS_WORK_H
#define PLUGINS_WORK_H

#include <toolhost/plugin.h>

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* What a model calls the session's folder. */
#define WORK "/work"

/* When the host runs as root, commands run as this user, since no limit on processes binds root. */
enum { NOBODY = 65534 };

/* The host has made sure that each id is one plain name. */
__attribute__((unused)) static const char *user_folder(th_call *call) {
    return th_format(call, "%s/work/%s", th_about_host(call, "workspace"),
                     th_user_id(call) ?: "__anon__");
}

__attribute__((unused)) static const char *session_folder(th_call *call) {
    return th_format(call, "%s/%s", user_folder(call), th_session_id(call) ?: "default");
}

/* Makes one of the folders inside a user's. */
__attribute__((unused)) static bool make_own_folder(th_call *call, const char *folder) {
    mkdir(th_format(call, "%s/work", th_about_host(call, "workspace")), S_IRWXU);
    mkdir(user_folder(call), S_IRWXU);
    if (mkdir(folder, S_IRWXU) == 0 ? geteuid() != 0 || chown(folder, NOBODY, NOBODY) == 0
                                    : errno == EEXIST)
        return true;
    th_fail(call, "cannot make %s: %s", folder, strerror(errno));
    return false;
}

#endif
