/* Text by lines, as UTF-8, whatever its line ends and byte order mark. */
#ifndef IO_LINES_H
#define IO_LINES_H

#include "io/reader.h"

enum { LINE_LIMIT = 1 << 20 };

struct lines {
    struct reader reader;
    enum { UTF8, UTF16_LITTLE, UTF16_BIG } encoding;
    struct buffer units; /* the current line of UTF-16, with the low bytes first */
    bool after_return, failed;
};

/* Takes over the source, which may be NULL after a failure. Needs lines_close in any case. */
bool lines_open(struct lines *lines, struct source *source);
void lines_close(struct lines *lines);

/* Appends the next line to `text`, with a NUL in place of its end. Returns false after the last
 * line and on an error; `failed` tells which. */
bool lines_next(struct lines *lines, struct buffer *text);

#endif
