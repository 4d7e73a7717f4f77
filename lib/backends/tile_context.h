/* The context that a tile stream gives to its next byte: which field that fills, and which byte of
 * a pixel. It uses only the bytes so far, so a decoder can do the same. Whatever is not a tile
 * stream is plain. */
#ifndef BACKENDS_TILE_CONTEXT_H
#define BACKENDS_TILE_CONTEXT_H

#include "tiles/tiling.h"

enum field { FIELD_PLAIN, FIELD_MODE, FIELD_SELECTOR, FIELD_SAMPLE, FIELD_DIFFERENCE, FIELDS };

enum { LONGEST_PIXEL = 2 * MOST_CHANNELS };

struct tile_context {
    enum field kind;
    uint64_t left;   /* bytes of that kind */
    size_t pixel;    /* bytes in one */
    size_t lane;     /* the next byte's place in its pixel */
    uint64_t recent; /* the last eight bytes, the latest lowest */

    struct tiling tiling; /* with no width until it is known */
    uint64_t tile, tiles_a_plane, tiles;
    uint8_t mode, header[TILING_HEADER_SIZE];
};

/* `geometry` is that of a bare stream, or NULL. */
void tile_context_start(struct tile_context *position, const struct tiling *geometry);
void tile_context_next_field(struct tile_context *position, uint8_t byte);

/* The byte that had the same place in the pixel before. */
static inline uint8_t tile_context_previous(const struct tile_context *position)
{
    return (uint8_t)(position->recent >> 8 * (position->pixel - 1));
}

static inline void tile_context_add(struct tile_context *position, uint8_t byte)
{
    position->recent = position->recent << 8 | byte;
    position->lane = position->lane + 1 == position->pixel ? 0 : position->lane + 1;
    if (--position->left == 0 || !position->tiling.shape.width)
        tile_context_next_field(position, byte);
}

#endif
