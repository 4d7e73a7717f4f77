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
    uint64_t counted;    /* its bytes that are in `duplicate` already */
};

/* The caller sets `mean` and `memory_limit`, and the rest starts zeroed. */
struct seen {
    uint64_t mean, memory_limit;
    uint64_t duplicate; /* the caller may reset it */
    bool frozen;        /* chunks are looked up, but not added; the caller may set it */
    size_t finest;
    uint64_t memory;
    struct level levels[LEVELS];
};

bool seen_add(struct seen *seen, uint64_t hash, uint64_t size);

/* Ends an input. */
bool seen_flush(struct seen *seen);

#endif
