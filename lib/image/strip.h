/* The rows of one strip of tiles, as samples and as MED residuals. */
#ifndef IMAGE_STRIP_H
#define IMAGE_STRIP_H

#include "image/tile.h"

/* The rows grow as they arrive: a header alone, however large an image it claims, costs nothing. */
struct strip {
    struct shape shape;
    struct buffer rows[BASES];
    size_t height;
    uint64_t first_tile;
};

static inline uint16_t *strip_row(const struct strip *strip, unsigned base, size_t y)
{
    return (uint16_t *)strip->rows[base].data + y * shape_row_samples(&strip->shape);
}

#endif
