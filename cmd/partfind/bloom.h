/* A blocked Bloom filter of keys: each sets four bits of one word. With 16 bits for a key, one in
 * 200 of the others seems to be there, and with 64 bits, one in 10,000. */
#ifndef PARTFIND_BLOOM_H
#define PARTFIND_BLOOM_H

#include "base/error.h"
#include "base/hash.h"
#include "base/huge.h"

/* The owner frees `words`. */
struct bloom {
    uint64_t *words;
    uint32_t count;
};

static inline bool bloom_create(struct bloom *bloom, uint64_t bytes)
{
    bloom->count = (uint32_t)MIN(bytes / sizeof *bloom->words + 1, UINT32_MAX);
    size_t size = bloom->count * sizeof *bloom->words;
    return (bloom->words = huge_allocate(size, size));
}

static inline uint64_t *bloom_place(struct bloom bloom, uint64_t key, uint64_t *bits)
{
    uint64_t hash = hash_add(key * HASH_GOLDEN, 0);

    *bits = 1ull << (hash >> 8 & 63) | 1ull << (hash >> 14 & 63) | 1ull << (hash >> 20 & 63) |
            1ull << (hash >> 26 & 63);
    return &bloom.words[(hash >> 32) * bloom.count >> 32];
}

static inline void bloom_add(struct bloom bloom, uint64_t key)
{
    uint64_t bits, *word = bloom_place(bloom, key, &bits);

    *word |= bits;
}

static inline void bloom_prefetch(struct bloom bloom, uint64_t key)
{
    uint64_t bits;

    __builtin_prefetch(bloom_place(bloom, key, &bits));
}

static inline bool bloom_has(struct bloom bloom, uint64_t key)
{
    uint64_t bits, *word = bloom_place(bloom, key, &bits);

    return (*word & bits) == bits;
}

#endif
