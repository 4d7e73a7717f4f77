#include "tiles/tile.h"

#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "image/samples.h"

bool ring_open(struct ring *ring, size_t size)
{
    for (ring->size = 1; ring->size < size;)
        ring->size *= 2;
    ring->tiles = allocate(ring->size, sizeof *ring->tiles);
    return ring->tiles;
}

void ring_close(struct ring *ring)
{
    for (size_t i = 0; ring->tiles && i < ring->size; i++)
        buffer_free(&ring->tiles[i].memory);
    free(ring->tiles);
}

struct tile *ring_start(struct ring *ring, const struct tiling *tiling, uint64_t index)
{
    struct tile *tile = ring_at(ring, index);

    tile->width = tiling_width(tiling, index);
    tile->height = tiling_height(tiling, index);
    tile->channels = tiling_plane(tiling).channels;
    tile->memory.size = 0;
    uint16_t *values = buffer_extend(&tile->memory, BASES * tile_samples(tile) * sizeof *values);
    for (size_t base = 0; values && base < BASES; base++)
        tile->values[base] = values + base * tile_samples(tile);
    return values ? tile : NULL;
}

bool tile_fits(const struct tile *from, unsigned transform, const struct tile *to)
{
    return transform & TRANSPOSE ? from->width == to->height && from->height == to->width
                                 : from->width == to->width && from->height == to->height;
}

void tile_transform(const struct tile *tile, unsigned base, unsigned transform, uint16_t *result)
{
    const uint16_t *from = tile->values[base];
    size_t channels = tile->channels;

    for (size_t y = 0; y < tile->height; y++)
        for (size_t x = 0; x < tile->width; x++) {
            size_t column = transform & FLIP_ACROSS ? tile->width - 1 - x : x;
            size_t row = transform & FLIP_DOWN ? tile->height - 1 - y : y;
            size_t to =
                transform & TRANSPOSE ? column * tile->height + row : row * tile->width + column;

            for (size_t channel = 0; channel < channels; channel++)
                result[to * channels + channel] = *from++;
        }
}

/* Only the two quarter turns are not their own inverses. */
unsigned transform_inverse(unsigned transform)
{
    bool quarter_turn =
        transform == (TRANSPOSE | FLIP_ACROSS) || transform == (TRANSPOSE | FLIP_DOWN);

    return quarter_turn ? transform ^ (FLIP_ACROSS | FLIP_DOWN) : transform;
}

bool tile_append_record(struct buffer *stream, const struct ring *ring, uint64_t index,
                        struct choice choice, const struct shape *shape)
{
    const struct tile *tile = ring_at(ring, index);
    const uint16_t *values = tile->values[choice.mode % BASES];
    size_t count = tile_samples(tile), selector = tile_selector_size(choice.mode);
    uint8_t *record = buffer_extend(stream, 1 + selector + count * shape_sample_bytes(shape));
    uint16_t *body = selector ? allocate(count, sizeof *body) : NULL;

    if (!record || (selector && !body)) {
        free(body);
        return false;
    }
    record[0] = choice.mode;
    if (selector) {
        store_le(record + 1, 4, choice.index);
        if (selector > 4)
            record[5] = choice.transform;
        tile_transform(ring_at(ring, choice.index), choice.mode % BASES, choice.transform, body);
        for (size_t i = 0; i < count; i++)
            body[i] =
                (uint16_t)(values[i] + (values[i] < body[i] ? shape->maxval + 1 : 0) - body[i]);
    }
    samples_store(record + 1 + selector, selector ? body : values, count, shape);
    free(body);
    return true;
}
