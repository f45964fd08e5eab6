/* HTTP requests on the event loop, through libcurl. A fetcher keeps connections for reuse.
 * Proxy variables are honoured, except for loopback. Redirects are left to the caller. */
#ifndef TH_BASE_FETCH_H
#define TH_BASE_FETCH_H

#include "base/json.h"
#include "base/loop.h"

typedef struct th_fetcher th_fetcher;
typedef struct th_fetch th_fetch;

typedef struct {
    const char *method, *url;
    const th_list *headers; /* "Name: value" */
    const char *body;       /* may be NULL; must outlive the fetch */
    size_t body_length;

    /* A piece of the response. Returning false ends the fetch, as a failure. Neither callback is
     * called from inside libcurl, so both may start and cancel other fetches. */
    bool (*received)(void *data, const char *bytes, size_t length);
    /* `failure` is NULL if a whole response came, whatever its status. The fetch is freed next. */
    void (*done)(void *data, const char *failure);
    void *data;
} th_fetch_options;

th_fetcher *th_fetcher_new(th_loop *loop);
/* Cancels its fetches. A callback may call this. */
void th_fetcher_free(th_fetcher *fetcher);

th_fetch *th_fetch_start(th_fetcher *fetcher, const th_fetch_options *options);
/* No callback follows. A callback may call this. */
void th_fetch_cancel(th_fetch *fetch);

/* About the response, from inside a callback. A header lives until the next one is asked for. */
long th_fetch_status(const th_fetch *fetch);
const char *th_fetch_header(const th_fetch *fetch, const char *name);
const char *th_fetch_redirect(const th_fetch *fetch);
/* What Retry-After asks for, as seconds or as a date; 0 if there is none. */
int64_t th_fetch_retry_after_ms(const th_fetch *fetch);

/* Adds an object of strings as "Name: value" lines. Fails if one could pass for two. */
bool th_fetch_add_headers(th_list *lines, const th_json *headers, char **error);

#endif
