/* One extent of a source, read from its start to its end. Blocks are full except the last, so
 * what a reader delivers does not depend on how a pipe delivered it. */
#ifndef IO_READER_H
#define IO_READER_H

#include "io/source.h"

enum { READER_BLOCK = 256 << 10 }; /* stays in the level 2 cache from the read to its use */

struct reader {
    struct source *source;
    uint64_t offset, end; /* what is not yet in the block */
    bool exact;           /* a source that ends before `end` is an error */
    bool quiet;           /* these bytes do not count as progress */
    uint8_t *block;
    size_t capacity;
    struct span ahead; /* read, but not yet delivered */
    bool failed;
};

/* Gives a reader whose other fields are set a block of its own, which reader_free releases. */
bool reader_allocate(struct reader *reader, size_t capacity);
void reader_free(struct reader *reader);

/* Makes sure that there are bytes ahead. This and the next three stop both at the end and on an
 * error; `failed` tells which. */
bool reader_fill(struct reader *reader);

/* Delivers all that is ahead. It is valid until the next call. */
bool reader_next(struct reader *reader, struct span *span);

/* Hands all the bytes to `sink`, through a block that it allocates for the purpose. */
bool reader_drain(struct reader *reader, struct sink sink);

/* Returns how many bytes were copied. */
size_t reader_copy(struct reader *reader, void *bytes, size_t size);

/* The next byte, or -1. */
static inline int reader_peek(struct reader *reader)
{
    return reader->ahead.size || reader_fill(reader) ? *reader->ahead.bytes : -1;
}

static inline int reader_byte(struct reader *reader)
{
    int byte = reader_peek(reader);

    if (byte >= 0)
        span_skip(&reader->ahead, 1);
    return byte;
}

/* Copies exactly `size` bytes, or fails saying that `what` is truncated. */
bool reader_need(struct reader *reader, void *bytes, size_t size, const char *what);

/* The same, but what is not yet in the block is read straight to its place, which saves a copy. */
bool reader_need_unbuffered(struct reader *reader, void *bytes, size_t size, const char *what);

/* Looks no further than the current block. */
bool reader_starts_with(struct reader *reader, const void *bytes, size_t size);

/* How many bytes are still to come; UNBOUNDED for a pipe that has not ended yet. */
uint64_t reader_left(const struct reader *reader);

/* Fails, saying that the range which ends at `end` does not lie within the source. */
bool reader_past_end(const struct source *source, uint64_t end);

#endif
