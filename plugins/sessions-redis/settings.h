/* The keys of [sessions]. */
#ifndef SESSIONS_REDIS_SETTINGS_H
#define SESSIONS_REDIS_SETTINGS_H

#include <toolhost/plugin.h>

#define SETTING_KEYS "url, password, prefix, timeout, expire"

/* Its texts live as long as the call. */
typedef struct {
    const char *host, *port, *socket; /* the first two, or the third */
    const char *address;              /* for messages */
    const char *user, *password;      /* each may be NULL, as may the next */
    const char *database;
    const char *prefix;
    long long timeout_ms, expire_ms; /* the second is 0 for never */
} settings;

/* Fails the call if one is wrong. No message quotes the URL, since it may hold a password. */
bool read_settings(th_call *call, settings *out);

#endif
