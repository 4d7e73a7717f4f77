/* One tile, its eight symmetries, and the ring of tiles that references may point at. */
#ifndef TILES_TILE_H
#define TILES_TILE_H

#include "tiles/tiling.h"

enum { ON_SAMPLES, ON_RESIDUALS, BASES, TRANSFORMS = 8 };

/* A transform is these, applied in this order. */
enum { FLIP_ACROSS = 1, FLIP_DOWN = 2, TRANSPOSE = 4 };

struct tile {
    uint32_t width, height, channels;
    uint16_t *values[BASES]; /* row by row */
    uint64_t hashes[BASES];
    struct buffer memory;
};

/* What a tile's mode byte and selector say. */
struct choice {
    uint8_t mode, transform;
    uint32_t index;
};

static inline size_t tile_samples(const struct tile *tile)
{
    return (size_t)tile->width * tile->height * tile->channels;
}

/* Tiles by index, of which at least the latest `size` are held. Each gets its memory when first
 * used. */
struct ring {
    struct tile *tiles;
    size_t size; /* a power of two */
};

bool ring_open(struct ring *ring, size_t size);
void ring_close(struct ring *ring);

static inline struct tile *ring_at(const struct ring *ring, uint64_t index)
{
    return &ring->tiles[index & (ring->size - 1)];
}

/* Makes the place for a tile, with its values not yet set. */
struct tile *ring_start(struct ring *ring, const struct tiling *tiling, uint64_t index);

/* Whether `from`, transformed, has the sides of `to`. */
bool tile_fits(const struct tile *from, unsigned transform, const struct tile *to);
void tile_transform(const struct tile *tile, unsigned base, unsigned transform, uint16_t *result);
unsigned transform_inverse(unsigned transform);

/* Appends the mode byte, the selector and the body of the tile at `index`. */
bool tile_append_record(struct buffer *stream, const struct ring *ring, uint64_t index,
                        struct choice choice, const struct shape *shape);

#endif
