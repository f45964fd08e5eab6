/* URLs, which may hold secrets anywhere after the port. */
#ifndef TH_BASE_URL_H
#define TH_BASE_URL_H

#include "base/json.h"

/* "https://example.com:443", which is safe to show; NULL if this is no http or https URL. */
char *th_url_origin(const char *url);
bool th_url_is_loopback(const char *url);
/* The URL with an object's strings added as query parameters. `url` must have an origin. */
char *th_url_with_query(const char *url, const th_json *parameters);

#endif
