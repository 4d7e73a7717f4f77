/* The values of an input that are not zeros, in order, with their offsets. */
#ifndef PARTFIND_NONZEROS_H
#define PARTFIND_NONZEROS_H

#include "keys.h"

enum { NONZEROS_STEP = 4096 }; /* values */

struct nonzeros {
    const struct stored *input;
    size_t width;
    uint64_t offset, end; /* what is not yet read */
    size_t at, count;     /* the current value, and all that are held */
    uint16_t symbols[NONZEROS_STEP + 2 * LONGEST_KEY];
    uint64_t offsets[NONZEROS_STEP + 2 * LONGEST_KEY];
    bool failed;
};

bool nonzeros_read(struct nonzeros *values);

/* Makes sure of a key's worth on either side of the current value, as far as there are any. Returns
 * false at the end and on an error. */
static inline bool nonzeros_fill(struct nonzeros *values)
{
    return values->at + LONGEST_KEY <= values->count || nonzeros_read(values);
}

#endif
