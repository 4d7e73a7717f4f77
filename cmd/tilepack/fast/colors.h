/* Rows of a band as colours, which have one byte for each channel: green or grey in the lowest, and
 * then red, blue and alpha, as far as there are any. */
#ifndef TILEPACK_FAST_COLORS_H
#define TILEPACK_FAST_COLORS_H

#include <string.h>

#include "band.h"

static inline int32_t color_channel(uint32_t color, size_t channel)
{
    return (int32_t)(color >> 8 * channel & UINT8_MAX);
}

/* Adds a colour to a hash. Only the high bits are well mixed. */
static inline uint32_t color_hash(uint32_t hash, uint32_t color)
{
    return ((hash << 13 | hash >> 19) + color) * 0x9e3779b1;
}

/* How many pixels from `from` on have the colour of the one before it. */
static inline size_t colors_run_length(const uint32_t *from, size_t most)
{
    uint64_t two = from[-1] * UINT64_C(0x100000001), words[2];
    size_t length = 0;

    for (; length + 4 <= most; length += 4) {
        memcpy(words, from + length, sizeof words);
        if ((words[0] ^ two) | (words[1] ^ two))
            break;
    }
    while (length < most && from[length] == from[-1])
        length++;
    return length;
}

/* Samples of two bytes make two planes of colours. The second has the low bytes less the high ones,
 * which is 0 wherever a sample was widened from 8 bits. */
enum plane { PLANE_ONLY, PLANE_HIGH, PLANE_LOW };

void colors_load(uint32_t *colors, const struct band *band, size_t y, enum plane plane);

/* The high plane must be stored before the low one. */
void colors_store(const uint32_t *colors, const struct band *band, size_t y, enum plane plane);

#endif
