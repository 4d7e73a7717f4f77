/* The size of the raw deflate stream that classic zlib writes, to the byte, without writing it. */
#ifndef CODEC_DEFLATE_COUNT_H
#define CODEC_DEFLATE_COUNT_H

#include "base/error.h"
#include "codec/deflate/parse.h"

/* A stream so far. It owns nothing, so a copy can try another continuation. */
struct deflate_counter {
    int level;
    uint64_t position; /* if it starts above 0, the bytes before it are a preset dictionary */
    struct blocks blocks;
    uint64_t packed; /* once the stream has ended */
};

enum deflate_end { DEFLATE_MORE, DEFLATE_SYNC_FLUSH, DEFLATE_FINISH };

static inline bool deflate_can_count(int level)
{
    return level >= FIRST_LAZY_LEVEL;
}

static inline struct deflate_counter deflate_counter_start(int level)
{
    return (struct deflate_counter){.level = level};
}

/* How far a count gets in bytes that end at `end`. */
static inline uint64_t deflate_stop(uint64_t end, bool last)
{
    return last ? end : end - MIN(end, PARSE_OVERRUN);
}

/* Goes on from the counter's position. `bytes` begin at `offset` in the stream, which is 0 or more
 * than MAX_DISTANCE before that position. Under DEFLATE_MORE, up to PARSE_OVERRUN of the last ones
 * are left for the next call. */
bool deflate_count(struct deflate_counter *counter, struct span bytes, uint64_t offset,
                   enum deflate_end end);

static inline uint64_t deflate_counted(const struct deflate_counter *counter)
{
    return counter->packed;
}

#endif
