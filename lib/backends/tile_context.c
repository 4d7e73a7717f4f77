#include "backends/tile_context.h"

static void start_field(struct tile_context *position, enum field kind, uint64_t bytes)
{
    position->kind = kind;
    position->left = bytes;
    position->lane = 0;
}

static void start_plain(struct tile_context *position)
{
    position->tiling.shape.width = 1;
    position->pixel = 1;
    start_field(position, FIELD_PLAIN, UINT64_MAX);
}

static void start_tiles(struct tile_context *position)
{
    const struct tiling *tiling = &position->tiling;
    struct shape plane = tiling_plane(tiling);

    position->pixel = plane.channels * shape_sample_bytes(&plane);
    position->tiles_a_plane =
        tiling_across(tiling) * (((uint64_t)plane.height + tiling->tile - 1) / tiling->tile);
    position->tiles = position->tiles_a_plane * tiling_runs(tiling);
    start_field(position, FIELD_MODE, 1);
}

void tile_context_start(struct tile_context *position, const struct tiling *geometry)
{
    *position = (struct tile_context){.left = TILING_HEADER_SIZE, .pixel = 1};
    if (geometry) {
        position->tiling = *geometry;
        start_tiles(position);
    }
}

static void take_header_byte(struct tile_context *position, uint8_t byte)
{
    position->header[TILING_HEADER_SIZE - 1 - position->left] = byte;
    if (position->left)
        return;
    if (tiling_read_header((struct span){position->header, TILING_HEADER_SIZE}, &position->tiling))
        start_tiles(position);
    else
        start_plain(position);
}

void tile_context_next_field(struct tile_context *position, uint8_t byte)
{
    if (position->kind == FIELD_PLAIN) {
        take_header_byte(position, byte);
        return;
    }
    uint64_t tile = position->tile % position->tiles_a_plane;
    if (position->kind == FIELD_MODE)
        position->mode = byte;
    if (position->mode >= TILE_MODES ||
        (position->kind > FIELD_SELECTOR && ++position->tile == position->tiles))
        start_plain(position);
    else if (position->kind > FIELD_SELECTOR)
        start_field(position, FIELD_MODE, 1);
    else if (position->kind == FIELD_MODE && tile_selector_size(byte))
        start_field(position, FIELD_SELECTOR, tile_selector_size(byte));
    else
        start_field(position, position->mode == TILE_LITERAL ? FIELD_SAMPLE : FIELD_DIFFERENCE,
                    position->pixel * tiling_width(&position->tiling, tile) *
                        tiling_height(&position->tiling, tile));
}
