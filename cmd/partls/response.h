/* Judging the headers of an answer to a range request, by RFC 9110. */
#ifndef PARTLS_RESPONSE_H
#define PARTLS_RESPONSE_H

#include "base/buffer.h"

/* What tells one version of a file from another. The strings are empty if the server gave none. */
struct identity {
    uint64_t size;
    char etag[256], modified[64];
};

struct response {
    long status;
    char length[24];
    char range[96], encoding[32];
    struct identity identity;
    uint64_t reset;       /* seconds until the rate limits that are used up end */
    uint64_t skipped;     /* bytes of a body that is of no use */
    uint64_t first, last; /* set by response_check */
};

/* Takes one line of the head, with its line end. A status line starts afresh. */
void response_add_line(struct response *response, const char *line, size_t size);

bool response_is_redirect(const struct response *response);
bool response_is_transient(const struct response *response);

/* Whether a signed link may have expired, so that the first URL should be asked for another. */
bool response_is_expired(const struct response *response);

/* Fails, saying that the server ignores ranges. */
bool response_refuse_whole(struct span body);

/* Succeeds only for bytes of the same file as `known` (NULL at first) that start at `offset` and
 * stop by `end`: a 206, or a 200 with a whole file that fits. The size of that is UINT64_MAX if the
 * answer does not state it. `body` is whatever has come of it, to explain a failure by. */
bool response_check(struct response *response, const struct identity *known, uint64_t offset,
                    uint64_t end, struct span body);

#endif
