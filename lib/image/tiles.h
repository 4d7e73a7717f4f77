/* The tile stream, a strip of tiles at a time. bytecost-formats(5) specifies it. */
#ifndef IMAGE_TILES_H
#define IMAGE_TILES_H

#include "image/image.h"

#define TILE_MODE_NAMES "literal|med"

/* These are the mode bytes. */
enum tile_mode { TILE_LITERAL, TILE_MED, TILE_MODES };

enum { TILE_LIMIT = 4096 };

struct tiling {
    struct shape shape;
    uint32_t tile;
};

bool tiles_have_header(struct reader *reader);
bool tiles_read_header(struct reader *reader, struct tiling *tiling);
bool tiles_write_header(const struct tiling *tiling);

/* Both write to standard output. The decoder stops after the last tile. */
bool tiles_encode(struct image *image, uint32_t tile, enum tile_mode mode);
bool tiles_decode(struct reader *reader, const struct tiling *tiling, enum image_layout layout);

#endif
