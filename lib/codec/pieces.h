/* Streams cut into pieces of one size, which are worked on by all threads and given back in order.
 */
#ifndef CODEC_PIECES_H
#define CODEC_PIECES_H

#include "base/buffer.h"

enum { MOST_STREAMS = 12 };

/* The bytes of a few streams, as they come, in any mixture. */
struct streams {
    /* Gives the next bytes of one stream, valid until the next call; or none, at the end. */
    bool (*next)(void *context, size_t *stream, struct span *bytes);
    void *context;
};

struct piece {
    size_t stream;
    bool last; /* of its stream; only that may be short, or empty */
    size_t history;
    struct buffer memory; /* the history, and then the piece's own bytes */
    uint64_t offset;      /* of those in the stream */
};

static inline struct span piece_bytes(const struct piece *piece)
{
    return (struct span){(uint8_t *)piece->memory.data + piece->history,
                         piece->memory.size - piece->history};
}

struct block_job {
    size_t size;
    size_t history; /* how many of the bytes before a piece come with it */
    /* On many threads at once. It fills in a result of `result_size` bytes. These start zeroed, and
     * come back for reuse. */
    bool (*measure)(void *context, const struct piece *piece, void *result);
    /* In order, one at a time. It may take the piece's memory, and leave an empty buffer. */
    bool (*collect)(void *context, struct piece *piece, const void *result);
    void (*release)(void *result); /* optional */
    void *context;
    size_t result_size;
};

/* Stream 0 always has a piece, and the others if they have bytes. */
bool pieces_run(struct streams streams, const struct block_job *job, int threads);

#endif
