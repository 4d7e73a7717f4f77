/* Finding the tiles of a tile map, and which of them repeat an earlier one. */
#ifndef IMAGE_GRID_H
#define IMAGE_GRID_H

#include "image/image.h"

enum { LEAST_SIDE = 6, MOST_SIDE = 128 };

/* Only whole tiles count. They start at the left edge, and at the row `top`. */
struct grid {
    uint32_t side; /* 0 if there is no grid */
    uint32_t top, across, down;
    uint32_t *tiles; /* 0 for a new tile, or the number of the new one that it repeats, from 1 */
};

/* Sets the other fields from the side and the top, with all tiles new. */
bool grid_allocate(struct grid *grid, const struct shape *shape);

/* `stored` has rows of an image, from its row `first` on. The caller frees the tiles, whether this
 * succeeds or not. */
bool grid_find(struct grid *grid, const struct shape *shape, const uint8_t *stored, uint32_t first);

#endif
