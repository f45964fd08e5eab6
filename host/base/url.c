#include "base/url.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>
#include <strings.h>

/* Returns NULL if the URL is malformed. */
static char *part_of(const char *url, CURLUPart which) {
    CURLU *parsed = th_must(curl_url());
    char *part = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK)
        curl_url_get(parsed, which, &part, CURLU_DEFAULT_PORT);
    char *copy = th_strdup(part);
    curl_free(part);
    curl_url_cleanup(parsed);
    return copy;
}

char *th_url_origin(const char *url) {
    char *scheme = part_of(url, CURLUPART_SCHEME), *origin = NULL;
    if (th_text_is(scheme, "http") || th_text_is(scheme, "https")) {
        char *host = part_of(url, CURLUPART_HOST), *port = part_of(url, CURLUPART_PORT);
        origin = th_sprintf("%s://%s:%s", scheme, host, port);
        free(host);
        free(port);
    }
    free(scheme);
    return origin;
}

bool th_url_is_loopback(const char *url) {
    char *host = part_of(url, CURLUPART_HOST);
    struct in_addr address;
    bool loopback =
        host && (strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
                 (inet_pton(AF_INET, host, &address) && ntohl(address.s_addr) >> 24 == 127));
    free(host);
    return loopback;
}

char *th_url_with_query(const char *url, const th_json *parameters) {
    th_buf out = {0};
    th_buf_add(&out, url, strcspn(url, "#"));
    TH_JSON_EACH (parameter, parameters) {
        char *key = th_must(curl_easy_escape(NULL, th_json_key(parameter), 0));
        char *value = th_must(curl_easy_escape(NULL, th_json_text(parameter), 0));
        th_buf_printf(&out, "%c%s=%s", strchr(out.text, '?') ? '&' : '?', key, value);
        curl_free(key);
        curl_free(value);
    }
    return th_buf_take(&out);
}
