/* All the keys of one tensor in the type and the layouts that its seeds suggest, and a few facts
 * about its values in that type. */
#ifndef PARTFIND_KEYSET_H
#define PARTFIND_KEYSET_H

#include "rarity.h"
#include "seeds.h"

struct census {
    const struct value_type
        *type; /* of integers, the one that they seem to have with their constant */
    uint64_t nonzeros, zeros, leading_zeros;
};

struct keyset {
    struct bloom filter;
    struct rarity rarity;
    int chance; /* the information that a key needs before it is unlikely to be there by chance */
    struct census census;
};

/* What the seeds of one tensor, type and constant suggest. */
struct guess {
    const struct tensor *tensor;
    const struct seed *seeds;
    size_t count;
};

/* Whether so many seeds are unlikely to be chance. */
bool guess_is_likely(const struct guess *guess);

/* The filter takes `limit` bytes at most, unless the tensor is too large even for a sparse one. */
uint64_t keyset_memory(const struct guess *guess, uint64_t limit);

/* Starts zeroed. The caller frees the filter's words. */
bool keyset_build(struct keyset *set, const struct guess *guess, uint64_t limit);

#endif
