/* All the keys of one tensor, in the type and the layouts that its seeds suggest. */
#ifndef PARTFIND_SEARCH_KEYSET_H
#define PARTFIND_SEARCH_KEYSET_H

#include "finding.h"
#include "partfind/rarity.h"

struct keyset {
    struct bloom filter;
    struct rarity rarity;
    int chance; /* a key with no more information may well be among them by chance */
};

/* The filter takes `limit` bytes at most, unless the tensor is too large even for a sparse one. */
uint64_t keyset_memory(const struct finding *finding, uint64_t limit);

/* Starts zeroed. The caller frees the filter's words. */
bool keyset_build(struct keyset *set, const struct finding *finding, uint64_t limit);

#endif
