/* The values of an input that are not zeros, in order, with their offsets. */
#ifndef PARTFIND_SEARCH_NONZEROS_H
#define PARTFIND_SEARCH_NONZEROS_H

#include "partfind/keys.h"

struct nonzeros {
    const struct stored *input;
    size_t width;
    uint64_t offset, end; /* what is not yet read */
    size_t at, count;     /* the current value, and all that are held */
    uint16_t symbols[SYMBOLS_STEP + 2 * LONGEST_KEY];
    uint64_t offsets[SYMBOLS_STEP + 2 * LONGEST_KEY];
    bool failed;
};

void nonzeros_start(struct nonzeros *values, const struct stored *input, size_t width,
                    uint64_t offset, uint64_t end);

/* Goes back from `offset` by at least `count` such values, but not below `floor`. */
bool nonzeros_step_back(const struct stored *input, size_t width, uint64_t offset, uint64_t floor,
                        uint64_t count, uint64_t *start);

static inline uint64_t nonzeros_offset(const struct nonzeros *values)
{
    return values->offsets[values->at];
}

bool nonzeros_read(struct nonzeros *values);

/* Makes sure of a key's worth on either side of the current value, as far as there are any. Returns
 * false at the end and on an error. */
static inline bool nonzeros_fill(struct nonzeros *values)
{
    return values->at + LONGEST_KEY <= values->count || nonzeros_read(values);
}

#endif
