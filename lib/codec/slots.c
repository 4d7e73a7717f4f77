#include "codec/slots.h"

static void become(struct slots *slots, enum slot kind, uint64_t bytes)
{
    slots->kind = kind;
    slots->left = bytes;
    slots->lane = 0;
}

static void become_plain(struct slots *slots)
{
    slots->tiling.shape.width = 1;
    slots->pixel = 1;
    become(slots, SLOT_PLAIN, UINT64_MAX);
}

static void start_tiles(struct slots *slots)
{
    const struct tiling *tiling = &slots->tiling;
    struct shape plane = tiling_plane(tiling);

    slots->pixel = plane.channels * shape_sample_bytes(&plane);
    slots->tiles_a_plane =
        tiling_across(tiling) * (((uint64_t)plane.height + tiling->tile - 1) / tiling->tile);
    slots->tiles = slots->tiles_a_plane * tiling_runs(tiling);
    become(slots, SLOT_MODE, 1);
}

void slots_start(struct slots *slots, const struct tiling *geometry)
{
    *slots = (struct slots){.left = TILING_HEADER_SIZE, .pixel = 1, .tiling = *geometry};
    if (geometry->shape.width)
        start_tiles(slots);
}

static void take_header_byte(struct slots *slots, uint8_t byte)
{
    slots->header[TILING_HEADER_SIZE - 1 - slots->left] = byte;
    if (slots->left)
        return;
    if (tiling_read_header((struct span){slots->header, TILING_HEADER_SIZE}, &slots->tiling))
        start_tiles(slots);
    else
        become_plain(slots);
}

void slots_turn(struct slots *slots, uint8_t byte)
{
    if (slots->kind == SLOT_PLAIN) {
        take_header_byte(slots, byte);
        return;
    }
    uint64_t tile = slots->tile % slots->tiles_a_plane;
    if (slots->kind == SLOT_MODE)
        slots->mode = byte;
    if (slots->mode >= TILE_MODES || (slots->kind > SLOT_SELECTOR && ++slots->tile == slots->tiles))
        become_plain(slots);
    else if (slots->kind > SLOT_SELECTOR)
        become(slots, SLOT_MODE, 1);
    else if (slots->kind == SLOT_MODE && tile_selector_size(byte))
        become(slots, SLOT_SELECTOR, tile_selector_size(byte));
    else
        become(slots, slots->mode == TILE_LITERAL ? SLOT_SAMPLE : SLOT_DIFFERENCE,
               slots->pixel * tiling_width(&slots->tiling, tile) *
                   tiling_height(&slots->tiling, tile));
}
