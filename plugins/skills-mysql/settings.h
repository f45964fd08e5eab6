/* What a [skills.NAME] section says. */
#ifndef MYSQL_SETTINGS_H
#define MYSQL_SETTINGS_H

#include <toolhost/plugin.h>

#define SETTING_KEYS                                                            \
    "url,host,port,socket,user,password,database,skills_table,resources_table," \
    "audit_table,tls,ca_file,connect_timeout,io_timeout"

/* The text lives until the call ends. */
typedef struct {
    const char *host, *socket; /* the socket wins; one may be NULL */
    unsigned port;
    const char *user, *password, *ca_file; /* each may be NULL */
    bool tls;
    const char *database, *skills_table, *resources_table, *audit_table;
    unsigned connect_seconds, io_seconds;
} settings;

/* Returns false, having failed the call. No message quotes a value, as it may be a password. */
bool read_settings(th_call *call, settings *out);

#endif
