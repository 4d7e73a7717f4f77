/* The layout of a tile stream. bytecost-formats(5) specifies it. */
#ifndef TILES_TILING_H
#define TILES_TILING_H

#include "image/image.h"

enum { TILE_LIMIT = 4096, REACH_LIMIT = 65535, TILING_HEADER_SIZE = 21, TILING_FIRST_BYTE = 0x89 };

/* The mode bytes. The odd ones code MED residuals, and the even ones samples. */
enum tile_mode {
    TILE_LITERAL,
    TILE_MED,
    TILE_REF,
    TILE_REF_RESIDUALS,
    TILE_GEOM,
    TILE_GEOM_RESIDUALS,
    TILE_MODES
};

struct tiling {
    struct shape shape;
    uint32_t tile;
    uint32_t reach; /* how many tiles back a reference may point */
    bool planar;
};

static inline size_t tile_selector_size(unsigned mode)
{
    return mode >= TILE_GEOM ? 5 : mode >= TILE_REF ? 4 : 0;
}

/* The shape, where a header has it. A .tpk header has it in the same place. */
enum { TILING_SHAPE_END = 16 };
void tiling_put_shape(uint8_t *header, const struct shape *shape);
struct shape tiling_get_shape(const uint8_t *header);

void tiling_write_header(const struct tiling *tiling, uint8_t header[TILING_HEADER_SIZE]);
bool tiling_read_header(struct span header, struct tiling *tiling);

/* The shape of what one run of tiles covers: the image, or one of its planes. */
struct shape tiling_plane(const struct tiling *tiling);
size_t tiling_runs(const struct tiling *tiling);
size_t tiling_across(const struct tiling *tiling);

/* The sides of a tile, which are cut short at the right and the bottom. */
uint32_t tiling_width(const struct tiling *tiling, uint64_t index);
uint32_t tiling_height(const struct tiling *tiling, uint64_t index);

#endif
