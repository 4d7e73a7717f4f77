/* A remote file as a source, read by range requests. */
#ifndef PARTLS_HTTP_H
#define PARTLS_HTTP_H

#include "io/source.h"

struct http_options {
    /* Gives URLs, each followed by the headers for its scheme, host and port; NULL on failure. */
    const struct strings *(*headers)(void);
    int timeout; /* seconds without a byte */
};

/* Makes the first request, which learns the size. The source resumes where a connection drops,
 * fails if the file changes, and serves one thread at a time. `missing` tells whether it fails for
 * a 404. */
struct source *http_open(const char *url, const struct http_options *options, bool *missing);

#endif
