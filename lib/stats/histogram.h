/* Counting bytes, which is nearly all the cost of the measuring tools. */
#ifndef STATS_HISTOGRAM_H
#define STATS_HISTOGRAM_H

#include "base/buffer.h"
#include "base/byteorder.h"

enum { MOST_LANES = 8 };

struct histogram {
    uint64_t counts[256];
};

/* Quick to say no. The size is a multiple of 8. */
static inline bool all_zero(const uint8_t *bytes, size_t size)
{
    uint64_t any = load_le(bytes, 8) | load_le(bytes + size - 8, 8);

    if (any)
        return false;
#pragma GCC unroll 8
    for (size_t i = 8; i < size - 8; i += 8)
        any |= load_le(bytes + i, 8);
    return !any;
}

/* Adds byte i to lanes[i % width]. The width is 1, 2, 4 or 8. */
void histogram_count(struct histogram *lanes, size_t width, struct span bytes);

void histogram_merge(struct histogram *histogram, const struct histogram *other);

/* Order-0 Shannon entropy in bits per symbol; NAN if nothing was counted. */
double histogram_entropy(const struct histogram *histogram);
double entropy_of(const uint64_t *counts, size_t symbols);

/* The kernels that histogram_count chooses between. They take up to 2^31 bytes. */
void histogram_count_portable(struct histogram *lanes, size_t width, struct span bytes);
void histogram_count_avx512(struct histogram *lanes, size_t width, struct span bytes);

#endif
