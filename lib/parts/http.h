/* Ranges of a remote file. */
#ifndef PARTS_HTTP_H
#define PARTS_HTTP_H

#include "buffer.h"

struct http_options {
    struct strings headers; /* "Key: value", sent only to the URL's own scheme, host and port */
    int timeout;            /* seconds without a byte */
};

/* Takes "Key: value", or "@file" for a file of such lines. The strings live as long as we do. */
bool http_options_add(struct http_options *options, char *header);

struct http *http_open(const char *url, const struct http_options *options);
void http_close(struct http *http);

/* The first request. It delivers up to `wanted` bytes from the start, and learns the size. */
bool http_start(struct http *http, size_t wanted, byte_sink *sink, void *context, uint64_t *size);

/* Delivers each byte once, resuming where a connection drops. Fails if the file has changed. */
bool http_get(struct http *http, uint64_t offset, uint64_t size, byte_sink *sink, void *context);

#endif
