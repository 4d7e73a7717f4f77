#include "response.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "parts/signatures.h"

static void keep_field(const char *line, size_t size, const char *name, char *value,
                       size_t capacity)
{
    size_t start = strlen(name);

    if (size < start || strncasecmp(line, name, start) != 0)
        return;
    while (start < size && isspace((unsigned char)line[start]))
        start++;
    while (size > start && isspace((unsigned char)line[size - 1]))
        size--;
    snprintf(value, capacity, "%.*s", (int)(size - start), line + start);
}

/* The number after `key` among parameters with semicolons or commas between, or `absent`. */
static uint64_t find_parameter(const char *text, const char *key, uint64_t absent)
{
    for (size_t length = strlen(key); *(text += strspn(text, ";, \t"));
         text += strcspn(text, ";,")) {
        const char *value = strncmp(text, key, length) == 0 ? text + length : "";

        value += strspn(value, " ");
        if (*value == '=' && isdigit((unsigned char)value[1 + strspn(value + 1, " ")]))
            return strtoull(value + 1, NULL, 10);
    }
    return absent;
}

/* RateLimit lists policies such as "api";r=0;t=55, with what remains and the seconds until more
 * comes. Earlier drafts of the standard have reset=55 there, or a field RateLimit-Reset. */
static void keep_reset(struct response *response, const char *line, size_t size)
{
    char policies[512] = "", seconds[24] = "", *rest;

    keep_field(line, size, "RateLimit:", policies, sizeof policies);
    keep_field(line, size, "RateLimit-Reset:", seconds, sizeof seconds);
    uint64_t reset = isdigit((unsigned char)*seconds) ? strtoull(seconds, NULL, 10)
                                                      : find_parameter(policies, "reset", 0);
    for (char *policy = strtok_r(policies, ",", &rest); policy; policy = strtok_r(NULL, ",", &rest))
        if (!find_parameter(policy, "r", 0))
            reset = MAX(reset, find_parameter(policy, "t", 0));
    response->reset = MAX(response->reset, reset);
}

void response_add_line(struct response *response, const char *line, size_t size)
{
    struct identity *identity = &response->identity;
    char status[32] = "";

    keep_field(line, size, "HTTP/", status, sizeof status);
    if (*status)
        *response = (struct response){.status = strtol(status + strcspn(status, " "), NULL, 10)};
    keep_field(line, size, "Content-Range:", response->range, sizeof response->range);
    keep_field(line, size, "Content-Encoding:", response->encoding, sizeof response->encoding);
    keep_field(line, size, "Content-Length:", response->length, sizeof response->length);
    keep_field(line, size, "ETag:", identity->etag, sizeof identity->etag);
    keep_field(line, size, "Last-Modified:", identity->modified, sizeof identity->modified);
    keep_reset(response, line, size);
}

bool response_is_redirect(const struct response *response)
{
    long status = response->status;

    return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

bool response_is_transient(const struct response *response)
{
    long status = response->status;

    return status == 408 || status == 429 || (status / 100 == 5 && status != 501 && status != 505);
}

bool response_is_expired(const struct response *response)
{
    return response->status == 400 || response->status == 401 || response->status == 403;
}

bool response_refuse_whole(struct span body)
{
    return refuse_lfs_or_html(body) &&
           fail("the server ignores Range requests and sends the whole file (HTTP 200); "
                "download it and name the copy");
}

static bool explain_status(const struct response *response, bool first, struct span body)
{
    switch (response->status) {
    case 200:
        if (!body.size && first)
            return fail("is empty, or the server ignores Range requests (HTTP 200 with no body)");
        return response_refuse_whole(body);
    case 401:
        return fail("HTTP 401: the server wants credentials; give them with -H @file");
    case 403:
        return fail(
            "HTTP 403: access is forbidden; the link may have expired, or need a token in -H");
    case 404:
    case 410:
        return fail("HTTP %ld: the server has no such file", response->status);
    case 407:
        return fail("HTTP 407: the proxy wants credentials");
    case 416:
        return fail("HTTP 416: the server refuses the range, so the file %s",
                    first ? "seems to be empty" : "has changed between requests");
    case 429:
        return fail("HTTP 429: too many requests; try again later");
    default:
        return fail("HTTP %ld: %s", response->status,
                    response->status >= 500 ? "the server has failed; try again later"
                                            : "not an answer to a range request");
    }
}

/* "bytes FIRST-LAST/SIZE" */
static bool parse_range(struct response *response)
{
    uint64_t *numbers[] = {&response->first, &response->last, &response->identity.size};
    char *at = response->range + strlen("bytes ");

    if (strncasecmp(response->range, "bytes ", strlen("bytes ")) != 0)
        return false;
    for (size_t i = 0; i < LENGTH(numbers); i++, at++) {
        if (!isdigit((unsigned char)*at))
            return false;
        *numbers[i] = strtoull(at, &at, 10);
        if (*at != "-/"[i])
            return false;
    }
    return response->first <= response->last && response->last < response->identity.size &&
           response->identity.size <= INT64_MAX;
}

/* Some servers answer a range that covers all of a file with that file. */
static bool take_whole(struct response *response, const struct identity *known, uint64_t offset,
                       uint64_t end, struct span body)
{
    uint64_t size = isdigit((unsigned char)*response->length) ? strtoull(response->length, NULL, 10)
                    : known                                   ? known->size
                                                              : UINT64_MAX;

    response->identity.size = size;
    response->first = 0;
    response->last = MIN(size, end) - 1;
    return response->status == 200 && !offset && body.size && size &&
           (size <= end || size == UINT64_MAX);
}

/* S3 keeps aws-chunked from the upload, though what it sends is not coded so. */
static bool is_encoded(const char *encoding)
{
    for (size_t length; *(encoding += strspn(encoding, ", \t")); encoding += length) {
        length = strcspn(encoding, ", \t");
        if (!(length == 8 && strncasecmp(encoding, "identity", length) == 0) &&
            !(length == 11 && strncasecmp(encoding, "aws-chunked", length) == 0))
            return true;
    }
    return false;
}

static bool differ(const char *a, const char *b)
{
    return *a && *b && strcmp(a, b) != 0;
}

bool response_check(struct response *response, const struct identity *known, uint64_t offset,
                    uint64_t end, struct span body)
{
    const struct identity *identity = &response->identity;

    bool whole = take_whole(response, known, offset, end, body);

    if (response->status != 206 && !whole)
        return explain_status(response, !known, body);
    if (is_encoded(response->encoding))
        return fail("the server sends Content-Encoding %s, though asked for the file as it is",
                    response->encoding);
    if (!whole && (!parse_range(response) || response->first != offset || response->last >= end))
        return fail("the server answers a request for bytes %" PRIu64 "-%" PRIu64
                    " with Content-Range '%s'",
                    offset, end - 1, response->range);
    /* Mirrors of one file agree on its ETag more often than on its date. */
    if (known && (known->size != identity->size ||
                  (*known->etag && *identity->etag ? differ(known->etag, identity->etag)
                                                   : differ(known->modified, identity->modified))))
        return fail("the file has changed between requests; try again");
    return true;
}
