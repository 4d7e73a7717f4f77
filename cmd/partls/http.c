/* Redirects are followed here and not by libcurl, which would send all but two of the user's
 * headers on to another host. The place where they end is remembered for later requests. */
#include "http.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/error.h"
#include "io/progress.h"
#include "io/source.h"
#include "response.h"

enum {
    HEAD_SIZE = 16 << 10, /* of the first request, which is enough to tell the format */
    MOST_REDIRECTS = 10,
    REDIRECT_BODY_LIMIT = 256 << 10,
    MOST_TRIES = 5,
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE = 30 /* seconds, unless the timeout is longer */
};

struct http {
    struct source source;
    struct buffer head;
    CURL *curl;
    char *target; /* where redirects led, or NULL */
    const struct strings *headers;
    struct curl_slist *sent_headers;
    char message[CURL_ERROR_SIZE];
    int timeout;
    bool identified;
    struct identity identity;

    /* The transfer under way. */
    struct response response;
    uint64_t offset, end;
    struct sink sink;
    bool accepted, refused;
};

enum outcome { DONE, FAILED, TRANSIENT, STALLED };

static size_t on_header(char *line, size_t size, size_t count, void *context)
{
    struct http *http = context;

    response_add_line(&http->response, line, size * count);
    return size * count;
}

static bool accept_response(struct http *http, struct span body)
{
    http->accepted = response_check(&http->response, http->identified ? &http->identity : NULL,
                                    http->offset, http->end, body);
    if (http->accepted && !http->identified) {
        http->identified = true;
        http->identity = http->response.identity;
        http->end = MIN(http->end, http->identity.size);
    }
    return http->accepted;
}

static bool check_length(const struct http *http, struct span body)
{
    if (body.size <= http->response.last + 1 - http->offset)
        return true;
    return http->response.status == 200
               ? response_refuse_whole(http->head.size ? buffer_span(&http->head) : body)
               : fail("the server sends more bytes than its Content-Range says");
}

/* Returning 0 drops the connection, so that an unwanted body is not downloaded. */
static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct http *http = context;
    struct span body = {(uint8_t *)bytes, size * count};

    /* libcurl tells where a redirect leads only once its body has come. */
    if (response_is_redirect(&http->response))
        return (http->response.skipped += body.size) <= REDIRECT_BODY_LIMIT ? body.size : 0;
    http->refused = (!http->accepted && !accept_response(http, body)) ||
                    !check_length(http, body) || !sink_write(http->sink, body.bytes, body.size);
    if (http->refused)
        return 0;
    http->offset += body.size;
    progress_add(body.size);
    return body.size;
}

static bool same_origin(const char *first, const char *second)
{
    static const CURLUPart parts[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT};
    CURLU *a = curl_url(), *b = curl_url();
    bool same = a && b && !curl_url_set(a, CURLUPART_URL, first, 0) &&
                !curl_url_set(b, CURLUPART_URL, second, 0);

    for (size_t i = 0; same && i < LENGTH(parts); i++) {
        char *of_a = NULL, *of_b = NULL;

        same = !curl_url_get(a, parts[i], &of_a, CURLU_DEFAULT_PORT) &&
               !curl_url_get(b, parts[i], &of_b, CURLU_DEFAULT_PORT) && strcasecmp(of_a, of_b) == 0;
        curl_free(of_a);
        curl_free(of_b);
    }
    curl_url_cleanup(a);
    curl_url_cleanup(b);
    return same;
}

static bool list_header(struct curl_slist **list, const char *header)
{
    struct curl_slist *longer = curl_slist_append(*list, header);

    if (longer)
        *list = longer;
    return longer;
}

/* A host may be named more than once. */
static bool is_listed(const struct curl_slist *list, const char *header)
{
    while (list && strcmp(list->data, header) != 0)
        list = list->next;
    return list;
}

static bool choose_headers(struct http *http, const char *url)
{
    curl_slist_free_all(http->sent_headers);
    http->sent_headers = NULL;
    bool good = list_header(&http->sent_headers, "Accept-Encoding: identity"), meant = false;

    for (size_t i = 0; good && i < http->headers->count; i++) {
        const char *line = http->headers->items[i];

        if (is_url(line))
            meant = same_origin(line, url);
        else if (meant && !is_listed(http->sent_headers, line))
            good = list_header(&http->sent_headers, line);
    }
    return good;
}

static CURLcode request(struct http *http)
{
    const char *url = http->target ? http->target : http->source.path;
    char range[48];

    http->response = (struct response){0};
    http->accepted = http->refused = false;
    if (!choose_headers(http, url))
        return CURLE_OUT_OF_MEMORY;

    snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, http->offset, http->end - 1);
    curl_easy_setopt(http->curl, CURLOPT_URL, url);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, http->sent_headers);
    curl_easy_setopt(http->curl, CURLOPT_RANGE, range);
    return curl_easy_perform(http->curl);
}

/* A redirect within the first URL's origin keeps that URL's user and password. */
static char *with_credentials(const char *first, const char *location)
{
    static const CURLUPart parts[] = {CURLUPART_USER, CURLUPART_PASSWORD};
    CURLU *from = curl_url(), *to = curl_url();
    char *own = NULL, *joined = NULL;

    if (from && to && same_origin(first, location) &&
        !curl_url_set(from, CURLUPART_URL, first, 0) &&
        !curl_url_set(to, CURLUPART_URL, location, 0) &&
        curl_url_get(to, CURLUPART_USER, &own, 0)) {
        for (size_t i = 0; i < LENGTH(parts); i++) {
            char *value = NULL;

            if (!curl_url_get(from, parts[i], &value, 0))
                curl_url_set(to, parts[i], value, 0);
            curl_free(value);
        }
        curl_url_get(to, CURLUPART_URL, &joined, 0);
    }
    char *target = duplicate(joined ? joined : location);
    curl_free(own);
    curl_free(joined);
    curl_url_cleanup(from);
    curl_url_cleanup(to);
    return target;
}

static bool redirect(struct http *http, int hops)
{
    char *location = NULL;

    curl_easy_getinfo(http->curl, CURLINFO_REDIRECT_URL, &location);
    if (!location || !is_url(location))
        return fail("the server redirects to '%.200s', which is not an http(s) URL",
                    location ? location : "");
    if (hops == MOST_REDIRECTS)
        return fail("the server redirects more than %d times", MOST_REDIRECTS);
    free(http->target);
    http->target = with_credentials(http->source.path, location);
    return http->target;
}

static enum outcome judge_transport(struct http *http, CURLcode code)
{
    error_set("%s", *http->message ? http->message : curl_easy_strerror(code));
    switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
        error_reword("timed out, as the server stalls: %s", error_cause());
        return STALLED;
    case CURLE_PEER_FAILED_VERIFICATION:
        error_set("%s; CURL_CA_BUNDLE names other certificates to trust", error_cause());
        return FAILED;
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_SSL_CONNECT_ERROR:
        return http->identified ? TRANSIENT : FAILED;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return TRANSIENT;
    default:
        return FAILED;
    }
}

/* One request, through any redirects. */
static enum outcome attempt(struct http *http)
{
    bool remembered = http->target;
    CURLcode code = request(http);

    /* A signed link that we were sent to may expire; the original will hand out another. */
    if (remembered && response_is_expired(&http->response)) {
        free(http->target);
        http->target = NULL;
        code = request(http);
    }
    for (int hops = 0; code == CURLE_OK && response_is_redirect(&http->response); hops++) {
        if (!redirect(http, hops))
            return FAILED;
        code = request(http);
    }
    if (code != CURLE_OK && !http->refused && http->identity.size == UINT64_MAX)
        return judge_transport(http, code), FAILED; /* a file of unknown size cannot be resumed */
    if (code != CURLE_OK && !http->refused)
        return judge_transport(http, code);
    if (http->refused || (!http->accepted && !accept_response(http, (struct span){0})))
        return response_is_transient(&http->response) ? TRANSIENT : FAILED;
    if (http->identity.size == UINT64_MAX)
        http->identity.size = http->end = http->offset;
    if (http->offset == http->end)
        return DONE;
    error_set("the server ends its answer early");
    return TRANSIENT;
}

/* Retry-After wins over RateLimit, which servers send with any answer. */
static bool pause_before_retry(struct http *http, int failures)
{
    curl_off_t retry_after = 0;

    curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &retry_after);
    uint64_t asked = retry_after > 0                ? (uint64_t)retry_after
                     : http->response.status == 429 ? http->response.reset
                                                    : 0;
    if (asked > (uint64_t)MAX(LONGEST_PAUSE, http->timeout))
        return fail_reworded("%s (the server asks for a pause of %" PRIu64 " s)", error_cause(),
                             asked);
    long pause = MAX((long)asked * 1000, (long)FIRST_PAUSE_MS << (failures - 1));
    nanosleep(&(struct timespec){pause / 1000, pause % 1000 * 1000000}, NULL);
    return true;
}

static bool get(struct http *http, uint64_t offset, uint64_t size, struct sink sink)
{
    int failures = 0, stalls = 0;

    http->offset = offset;
    http->end = offset + size;
    http->sink = sink;
    while (http->offset < http->end) {
        uint64_t before = http->offset;
        enum outcome outcome = attempt(http);

        if (outcome == FAILED)
            return false;
        /* Only tries that bring nothing count. A stall has cost a timeout, so it gets one more. */
        if (http->offset > before)
            failures = stalls = 0;
        else if (++failures == MOST_TRIES || (outcome == STALLED && ++stalls == 2))
            return fail_reworded("%s (tried %d times)", error_cause(), failures);
        else if (!pause_before_retry(http, failures))
            return false;
    }
    return true;
}

static bool stream(struct source *source, uint64_t offset, uint64_t size, struct sink sink)
{
    struct http *http = (struct http *)source;
    if (offset + size <= http->head.size)
        return sink_write(sink, (char *)http->head.data + offset, (size_t)size);
    return get(http, offset, size, sink);
}

static bool read_remote(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    return stream(source, offset, size, buffer_sink(&(struct buffer){bytes, .capacity = size}));
}

static void close_remote(struct source *source)
{
    struct http *http = (struct http *)source;

    curl_easy_cleanup(http->curl);
    curl_slist_free_all(http->sent_headers);
    free(http->target);
    buffer_free(&http->head);
}

static bool start_curl(struct http *http, const struct http_options *options)
{
    const char *authorities = getenv("CURL_CA_BUNDLE");
    CURL *curl = http->curl = curl_easy_init();

    if (!(http->headers = options->headers()))
        return false;
    if (!curl)
        return fail("cannot start libcurl");
    http->timeout = options->timeout;
    if (!authorities || !*authorities)
        authorities = getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "bytecost/" VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->message);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)options->timeout);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)options->timeout);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, http);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, http);
    return true;
}

/* Signed URLs refuse HEAD and some hosts refuse suffix ranges, but any range tells the size. */
struct source *http_open(const char *url, const struct http_options *options, bool *missing)
{
    static const struct source_ops ops = {read_remote, stream, .close = close_remote};
    struct http *http = source_create(&ops, sizeof *http, url);

    if (!http)
        return NULL;
    if (!start_curl(http, options) || !get(http, 0, HEAD_SIZE, buffer_sink(&http->head))) {
        *missing = http->response.status == 404;
        source_close(&http->source);
        return NULL;
    }
    http->source.size = http->identity.size;
    http->source.seekable = http->source.remote = true;
    return &http->source;
}
