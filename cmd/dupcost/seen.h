/* The chunks that have been seen, within a limit on memory.
 *
 * Chunks are joined into ones of twice the mean size, those again, and so on, and every level is
 * remembered. So when the finest has to go, the next knows all that came before. */
#ifndef DUPCOST_SEEN_H
#define DUPCOST_SEEN_H

#include "base/buffer.h"

enum { LEVELS = 32 };

struct level {
    uint64_t *hashes; /* open addressing; 0 is empty */
    size_t capacity, count;
    uint64_t hash, size; /* of the chunk being joined */
};

/* The caller sets `mean`, `memory_limit` and `judge`, and the rest starts zeroed. */
struct seen {
    uint64_t mean, memory_limit;
    void (*judge)(uint64_t bytes, bool duplicate); /* is told of all bytes, in order */
    bool frozen; /* chunks are looked up, but not added; the caller may set it */
    size_t finest;
    uint64_t memory, unjudged;
    struct level levels[LEVELS];
};

bool seen_add(struct seen *seen, uint64_t hash, uint64_t size);

/* Ends an input. */
bool seen_flush(struct seen *seen);

#endif
