/* The rows of one strip of tiles, as samples and as MED residuals. */
#ifndef TILES_STRIP_H
#define TILES_STRIP_H

#include "tiles/tile.h"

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

/* Adds a row of an image of that shape: all its channels, or for a strip of one, `channel`. The
 * caller counts the height. */
bool strip_add_row(struct strip *strip, unsigned base, const struct shape *shape, size_t channel,
                   const uint16_t *row);

/* Hands `sink` the record of each tile, all in the literal or the MED mode. */
bool strip_write_plain(const struct strip *strip, uint32_t tile, enum tile_mode mode,
                       struct sink sink);

void strip_clear(struct strip *strip);
void strip_free(struct strip *strip);

#endif
