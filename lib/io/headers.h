/* The headers for HTTP requests, and the hosts that each may go to. */
#ifndef IO_HEADERS_H
#define IO_HEADERS_H

#include "base/buffer.h"

/* Takes "Key: value", a URL that those after it are for, or "@file" for a file of such lines. */
bool headers_add(char *argument);

/* A header that follows no URL is for these: the URLs of the command line. */
bool headers_name_url(char *url);

/* All of them, with those of BYTECOST_HEADERS, as a list in which each URL is followed by the
 * headers for its scheme, host and port. NULL on failure. */
const struct strings *headers_by_url(void);

#endif
