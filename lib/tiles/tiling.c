#include "tiles/tiling.h"

#include "base/byteorder.h"
#include "base/error.h"

static const uint8_t magic[] = {TILING_FIRST_BYTE, 'B', 'C', 'T'};

enum { FORMAT_VERSION = 1 };

/* Where the header's fields lie. */
enum {
    AT_VERSION = 4,
    AT_CHANNELS = 5,
    AT_MAXVAL = 6,
    AT_WIDTH = 8,
    AT_HEIGHT = 12,
    AT_TILE = TILING_SHAPE_END,
    AT_REACH = 18,
    AT_PLANAR = 20
};

void tiling_put_shape(uint8_t *header, const struct shape *shape)
{
    header[AT_CHANNELS] = (uint8_t)shape->channels;
    store_le(header + AT_MAXVAL, 2, shape->maxval);
    store_le(header + AT_WIDTH, 4, shape->width);
    store_le(header + AT_HEIGHT, 4, shape->height);
}

struct shape tiling_get_shape(const uint8_t *header)
{
    return (struct shape){(uint32_t)load_le(header + AT_WIDTH, 4),
                          (uint32_t)load_le(header + AT_HEIGHT, 4), header[AT_CHANNELS],
                          (uint32_t)load_le(header + AT_MAXVAL, 2)};
}

void tiling_write_header(const struct tiling *tiling, uint8_t header[TILING_HEADER_SIZE])
{
    memcpy(header, magic, sizeof magic);
    header[AT_VERSION] = FORMAT_VERSION;
    tiling_put_shape(header, &tiling->shape);
    store_le(header + AT_TILE, 2, tiling->tile);
    store_le(header + AT_REACH, 2, tiling->reach);
    header[AT_PLANAR] = tiling->planar;
}

bool tiling_read_header(struct span header, struct tiling *tiling)
{
    const uint8_t *bytes = header.bytes;

    if (!span_starts_with(header, magic, sizeof magic))
        return fail("is not a tile stream; a bare one needs --raw WxHxC");
    if (header.size > AT_VERSION && bytes[AT_VERSION] != FORMAT_VERSION)
        return fail("is a tile stream of version %d, and this release reads version %d",
                    bytes[AT_VERSION], FORMAT_VERSION);
    if (header.size < TILING_HEADER_SIZE)
        return fail("the tile stream is truncated");
    *tiling = (struct tiling){
        .shape = tiling_get_shape(bytes),
        .tile = (uint32_t)load_le(bytes + AT_TILE, 2),
        .reach = (uint32_t)load_le(bytes + AT_REACH, 2),
        .planar = bytes[AT_PLANAR],
    };
    if (!tiling->tile || tiling->tile > TILE_LIMIT)
        return fail_damaged("the tile size is %u, not 1 to %d", tiling->tile, TILE_LIMIT);
    return bytes[AT_PLANAR] > 1 ? fail_damaged("its layout is unknown")
                                : shape_check(&tiling->shape);
}

struct shape tiling_plane(const struct tiling *tiling)
{
    struct shape plane = tiling->shape;

    plane.channels = tiling->planar ? 1 : plane.channels;
    return plane;
}

size_t tiling_runs(const struct tiling *tiling)
{
    return tiling->planar ? tiling->shape.channels : 1;
}

size_t tiling_across(const struct tiling *tiling)
{
    return (tiling->shape.width + tiling->tile - 1) / tiling->tile;
}

uint32_t tiling_width(const struct tiling *tiling, uint64_t index)
{
    return (uint32_t)MIN(tiling->tile,
                         tiling->shape.width - index % tiling_across(tiling) * tiling->tile);
}

uint32_t tiling_height(const struct tiling *tiling, uint64_t index)
{
    return (uint32_t)MIN(tiling->tile,
                         tiling->shape.height - index / tiling_across(tiling) * tiling->tile);
}
