/* A remote file as a source, read by range requests. */
#ifndef PARTS_HTTP_H
#define PARTS_HTTP_H

#include "io/source.h"

struct http_options {
    struct strings headers; /* "Key: value", sent only to the URL's own scheme, host and port */
    int timeout;            /* seconds without a byte */
};

/* Makes the first request, which learns the size. The source resumes where a connection drops,
 * fails if the file changes, and serves one thread at a time. */
struct source *http_open(const char *url, const struct http_options *options);

#endif
