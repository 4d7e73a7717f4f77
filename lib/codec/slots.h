/* Following a tile stream byte by byte, to know what kind of slot the next byte fills. It uses only
 * the bytes so far, so a decoder can do the same. Whatever is not a tile stream is plain. */
#ifndef CODEC_SLOTS_H
#define CODEC_SLOTS_H

#include "image/tiling.h"

enum slot { SLOT_PLAIN, SLOT_MODE, SLOT_SELECTOR, SLOT_SAMPLE, SLOT_DIFFERENCE, SLOTS };

enum { LONGEST_PIXEL = 2 * MOST_CHANNELS };

struct slots {
    enum slot kind;
    uint64_t left;   /* bytes of that kind */
    size_t pixel;    /* bytes in one */
    size_t lane;     /* the next byte's place in its pixel */
    uint64_t recent; /* the last eight bytes, the latest lowest */

    struct tiling tiling; /* with no width until it is known */
    uint64_t tile, tiles_a_plane, tiles;
    uint8_t mode, header[TILING_HEADER_SIZE];
};

/* `geometry` is that of a bare stream, or has no width. */
void slots_start(struct slots *slots, const struct tiling *geometry);
void slots_turn(struct slots *slots, uint8_t byte);

/* The byte that had the same place in the pixel before. */
static inline uint8_t slots_previous(const struct slots *slots)
{
    return (uint8_t)(slots->recent >> 8 * (slots->pixel - 1));
}

static inline void slots_take(struct slots *slots, uint8_t byte)
{
    slots->recent = slots->recent << 8 | byte;
    slots->lane = slots->lane + 1 == slots->pixel ? 0 : slots->lane + 1;
    if (--slots->left == 0 || !slots->tiling.shape.width)
        slots_turn(slots, byte);
}

#endif
