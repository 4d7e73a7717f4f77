/* Judging the headers of an answer to a range request, by RFC 9110. */
#ifndef PARTS_RESPONSE_H
#define PARTS_RESPONSE_H

#include "base/buffer.h"

/* What tells one version of a file from another. The strings are empty if the server gave none. */
struct identity {
    uint64_t size;
    char etag[256], modified[64];
};

struct response {
    long status;
    char range[96], encoding[32];
    struct identity identity;
    uint64_t skipped;     /* bytes of a body that is of no use */
    uint64_t first, last; /* set by response_check */
};

/* Takes one line of the head, with its line end. A status line starts afresh. */
void response_add_line(struct response *response, const char *line, size_t size);

bool response_is_redirect(const struct response *response);
bool response_is_transient(const struct response *response);

/* Succeeds only for bytes of the same file as `known` (NULL at first) that start at `offset` and
 * stop by `end`. `body` is whatever has come of it, to explain a failure by. */
bool response_check(struct response *response, const struct identity *known, uint64_t offset,
                    uint64_t end, struct span body);

#endif
