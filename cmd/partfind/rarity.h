/* How unlikely a key is, given how often a tensor has each symbol. A pruned or coarsely quantized
 * tensor has many keys that any such tensor has, and to find one of those proves nothing. */
#ifndef PARTFIND_RARITY_H
#define PARTFIND_RARITY_H

#include "base/error.h"
#include "keys.h"

enum { RARITY_BINS = 4096, BIT = 8 }; /* information is counted in eighths of a bit */

/* Starts zeroed. */
struct rarity {
    uint32_t counts[RARITY_BINS], total;
    uint8_t information[RARITY_BINS];
    uint8_t mode; /* the most common symbol, if they are integers */
};

/* log2, from the exponent and the first bits of a float, so that it is the same on every CPU. */
static inline int information_of(uint64_t choices)
{
    return (int)(bits_of_float((float)MAX(choices, 1)) >> 20) - 127 * BIT;
}

static inline size_t rarity_bin(uint16_t symbol)
{
    return (uint16_t)(symbol * (HASH_GOLDEN >> 48)) >> 4;
}

/* Counts a sample of the symbols. rarity_finish comes after the last. */
void rarity_count(struct rarity *rarity, const uint16_t *symbols, size_t count);
void rarity_finish(struct rarity *rarity);

/* A symbol that repeats the one before adds nothing: runs are far more common than chance. */
static inline int rarity_of(const struct rarity *rarity, uint64_t key, size_t length)
{
    int sum = 0, before = -1;

#pragma GCC unroll 8
    for (size_t i = 0; i < length; i++) {
        uint16_t symbol = length == INTEGER_KEY ? (uint8_t)(key >> (i % 4 * 16 + i / 4 * 8))
                                                : (uint16_t)(key >> 16 * i);

        sum += symbol == before ? 0 : rarity->information[rarity_bin(symbol)];
        before = symbol;
    }
    return sum;
}

/* The same for a key of the index, where integers match with any constant added. */
int rarity_of_relative(const struct rarity *rarity, uint64_t key, size_t length);

#endif
