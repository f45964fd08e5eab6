/* The parts of the Nacos plugin. Each that fails has failed the call. */
#ifndef SKILLS_NACOS_NACOS_H
#define SKILLS_NACOS_NACOS_H

#include <cJSON.h>
#include <curl/curl.h>
#include <toolhost/plugin.h>

enum { HTTP_OK = 200, HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404 };

/* NULL for a key that is left out or empty. */
const char *setting(th_call *call, const char *key);

/* One sync's connection. */
typedef struct {
    th_call *call;
    CURL *curl;
    const char *base;   /* the URL that routes are added to */
    const char *origin; /* the part of it that is safe to show */
    const char *token;  /* NULL until there is a login */
} server;

/* It lives until the call ends. */
typedef struct {
    long status;
    const char *bytes;
    size_t size;
} reply;

/* Close it even if this fails. */
bool open_server(th_call *call, server *out);
void close_server(server *s);
/* "key=value", escaped for a query or a form. */
const char *field(server *s, const char *key, const char *value);
/* A GET, or with a form a POST. Any status counts as an answer. */
bool ask(server *s, const char *route, const char *form, reply *out);
/* The status and the server's own words, without secrets. */
const char *describe(server *s, const reply *answer);
/* The number of that name in a reply's JSON, or 0. */
double number_in(const reply *answer, const char *key);

/* A GET as the configured user, if there is one, logging in when that is needed. */
bool ask_as_user(server *s, const char *route, reply *out);

/* Gives the sink a ZIP archive's files, with its one root folder renamed to `name`. */
bool unpack(th_call *call, const char *name, const reply *archive, th_skill_sink *sink);

#endif
