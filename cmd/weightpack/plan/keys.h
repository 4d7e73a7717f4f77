/* The keys under which a region is filed, and its relatives are looked up. There are only a few for
 * each, so the search grows in step with the number of tensors. */
#ifndef WEIGHTPACK_KEYS_H
#define WEIGHTPACK_KEYS_H

#include "regions.h"

enum { MOST_KEYS = 8 };

struct keys {
    uint64_t hashes[MOST_KEYS];
    size_t count;
    size_t by_name; /* the first so many are names, and the others are values */
};

bool keys_of_region(struct keys *keys, const struct regions *regions, const struct region *region);

/* The keys of values that a matrix's transpose would have; none for any other region. */
bool keys_of_transpose(struct keys *keys, const struct regions *regions,
                       const struct region *region);

#endif
