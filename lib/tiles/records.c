#include "tiles/records.h"

#include <inttypes.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "image/predict.h"
#include "image/samples.h"

bool records_open(struct records *records, const struct tiling *tiling)
{
    *records = (struct records){.tiling = *tiling};
    records->tiling.shape = tiling_plane(tiling);
    return ring_open(&records->ring, tiling->reach + 1);
}

void records_close(struct records *records)
{
    ring_close(&records->ring);
    buffer_free(&records->rows);
    buffer_free(&records->scratch);
    *records = (struct records){0};
}

uint32_t records_next_height(const struct records *records)
{
    const struct tiling *tiling = &records->tiling;

    return records->first / tiling_across(tiling) * tiling->tile < tiling->shape.height
               ? tiling_height(tiling, records->first)
               : 0;
}

size_t records_size(const struct records *records, size_t tile, unsigned mode)
{
    const struct tiling *tiling = &records->tiling;

    return 1 + tile_selector_size(mode) +
           tiling->shape.channels * shape_sample_bytes(&tiling->shape) *
               tiling_width(tiling, tile) * tiling_height(tiling, records->first);
}

bool records_check_mode(const struct records *records, size_t tile, unsigned mode)
{
    return mode < TILE_MODES ||
           fail_damaged("tile %" PRIu64 " has the unknown mode %u", records->first + tile, mode);
}

/* The first strip is as large as any. */
static bool start_strip(struct records *records)
{
    const struct shape *shape = &records->tiling.shape;
    size_t row = shape_row_samples(shape) * sizeof(uint16_t), height = records_next_height(records);
    size_t largest = ((size_t)tiling_width(&records->tiling, 0) + 1) * height * shape->channels;

    if (records->first)
        memcpy(records->rows.data, records_row(records, records->height - 1), row);
    records->height = (uint32_t)height;
    return records->first || (buffer_extend(&records->rows, (height + 1) * row) &&
                              buffer_extend(&records->scratch, largest * sizeof(uint16_t)));
}

static bool read_choice(const struct records *records, uint64_t index, const uint8_t *head,
                        struct choice *choice)
{
    *choice = (struct choice){.mode = head[0], .transform = head[0] >= TILE_GEOM ? head[5] : 0};
    if (head[0] < TILE_REF)
        return true;
    choice->index = (uint32_t)load_le(head + 1, 4);
    if (choice->index >= index || index - choice->index > records->tiling.reach)
        return fail_damaged("tile %" PRIu64
                            " refers to tile %u, which is not among the %u before it",
                            index, choice->index, records->tiling.reach);
    return (choice->transform < TRANSFORMS &&
            tile_fits(ring_at(&records->ring, choice->index), choice->transform,
                      ring_at(&records->ring, index))) ||
           fail_damaged("tile %u under transform %u does not fit tile %" PRIu64, choice->index,
                        choice->transform, index);
}

static void add_reference(struct records *records, const struct tile *tile, struct choice choice)
{
    uint16_t *values = tile->values[choice.mode % BASES], *turned = records->scratch.data;
    uint32_t maxval = records->tiling.shape.maxval;

    tile_transform(ring_at(&records->ring, choice.index), choice.mode % BASES, choice.transform,
                   turned);
    for (size_t i = 0; i < tile_samples(tile); i++)
        values[i] = (uint16_t)((uint32_t)values[i] + turned[i] -
                               ((uint32_t)values[i] + turned[i] > maxval ? maxval + 1 : 0));
}

static const uint16_t *row_above(const struct records *records, size_t y)
{
    return y ? records_row(records, y - 1) : records->first ? records->rows.data : NULL;
}

/* Gives the tile its values on `base`, from the strip's rows. Prediction needs the pixel to its
 * left, where there is one. */
static void cut_tile(struct records *records, const struct tile *tile, size_t left, unsigned base)
{
    size_t length = (size_t)tile->width * tile->channels, lead = left ? tile->channels : 0;
    size_t start = left * tile->channels - lead;
    struct shape stretch = records->tiling.shape;

    stretch.width = tile->width + (left > 0);
    for (size_t y = 0; y < tile->height; y++) {
        const uint16_t *values = records_row(records, y) + start, *above = row_above(records, y);

        if (base == ON_RESIDUALS) {
            predict_row(PREDICT_MED, &stretch, above ? above + start : NULL, values,
                        records->scratch.data);
            values = records->scratch.data;
        }
        memcpy(tile->values[base] + y * length, values + lead, length * sizeof *values);
    }
}

static void place_tile(struct records *records, const struct tile *tile, size_t left, unsigned base)
{
    size_t length = (size_t)tile->width * tile->channels;

    for (size_t y = 0; y < tile->height; y++) {
        uint16_t *row = records_row(records, y);

        memcpy(row + left * tile->channels, tile->values[base] + y * length, length * sizeof *row);
        if (base == ON_RESIDUALS)
            predict_undo(PREDICT_MED, &records->tiling.shape, row_above(records, y), row, left,
                         left + tile->width);
    }
}

bool records_restore(struct records *records, const uint8_t *bytes)
{
    const struct tiling *tiling = &records->tiling;

    if (!start_strip(records))
        return false;
    for (size_t i = 0; i < tiling_across(tiling); bytes += records_size(records, i++, *bytes)) {
        struct tile *tile = ring_start(&records->ring, tiling, records->first + i);
        size_t selector = tile_selector_size(*bytes);
        unsigned base = *bytes % BASES;
        struct choice choice;

        if (!tile || !read_choice(records, records->first + i, bytes, &choice) ||
            !samples_load(tile->values[base], bytes + 1 + selector, tile_samples(tile),
                          &tiling->shape))
            return false;
        if (selector)
            add_reference(records, tile, choice);
        place_tile(records, tile, i * tiling->tile, base);
        if (tiling->reach)
            cut_tile(records, tile, i * tiling->tile, !base);
    }
    records->first += tiling_across(tiling);
    return true;
}

bool records_write(struct records *records, const uint16_t *rows, const uint8_t *heads,
                   struct buffer *stream)
{
    const struct tiling *tiling = &records->tiling;

    if (!start_strip(records))
        return false;
    memcpy(records_row(records, 0), rows,
           records->height * shape_row_samples(&tiling->shape) * sizeof *rows);
    for (size_t i = 0; i < tiling_across(tiling); i++, heads += 1 + tile_selector_size(*heads)) {
        struct tile *tile = ring_start(&records->ring, tiling, records->first + i);
        struct choice choice;

        if (!tile || !read_choice(records, records->first + i, heads, &choice))
            return false;
        for (unsigned base = 0; base < BASES; base++)
            cut_tile(records, tile, i * tiling->tile, base);
        if (!tile_append_record(stream, &records->ring, records->first + i, choice, &tiling->shape))
            return false;
    }
    records->first += tiling_across(tiling);
    return true;
}
