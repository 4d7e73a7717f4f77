/* A strip's records are read whole before its rows are allocated, so memory follows the bytes that
 * are really there, and not what the header claims. */
#include <inttypes.h>
#include <stdlib.h>

#include "error.h"
#include "image/formats.h"
#include "image/predict.h"
#include "image/samples.h"
#include "image/tile.h"
#include "image/tiles.h"
#include "spool.h"

#define WHAT "the tile stream"

struct decoder {
    struct reader *reader;
    const struct tiling *tiling;
    struct shape shape;
    struct ring ring;
    struct buffer records, scratch;
    struct buffer rows; /* the last row of the strip above, and then this strip's */
    uint64_t first;     /* tile of this strip */
};

/* Takes each restored row of a run of tiles. */
typedef bool row_sink(void *context, const struct shape *shape, const uint16_t *row);

static uint16_t *row_of(const struct decoder *decoder, size_t y)
{
    return (uint16_t *)decoder->rows.data + y * shape_row_samples(&decoder->shape);
}

static bool read_more(struct decoder *decoder, size_t size)
{
    for (size_t piece; size; size -= piece) {
        uint8_t *to = buffer_extend(&decoder->records, piece = MIN(size, READER_BLOCK));

        if (!to || !reader_need(decoder->reader, to, piece, WHAT))
            return false;
    }
    return true;
}

static bool read_records(struct decoder *decoder)
{
    const struct tiling *tiling = decoder->tiling;
    size_t pixel = decoder->shape.channels * shape_sample_bytes(&decoder->shape);

    decoder->records.size = 0;
    for (uint64_t index = decoder->first; index < decoder->first + tiling_across(tiling); index++) {
        int mode = reader_peek(decoder->reader);

        if (mode >= TILE_MODES)
            return fail("is damaged: tile %" PRIu64 " has the unknown mode %d", index, mode);
        if (!read_more(decoder,
                       1 + tile_selector_size((unsigned)MAX(mode, 0)) +
                           pixel * tiling_width(tiling, index) * tiling_height(tiling, index)))
            return false;
    }
    return true;
}

static bool add_reference(struct decoder *decoder, uint64_t index, const uint8_t *record)
{
    const struct tile *tile = ring_at(&decoder->ring, index);
    uint32_t other = get_little(record + 1, 4), maxval = decoder->shape.maxval;
    unsigned transform = record[0] >= TILE_GEOM ? record[5] : 0, base = record[0] % BASES;

    if (other >= index || index - other > decoder->tiling->reach)
        return fail("is damaged: tile %" PRIu64
                    " refers to tile %u, which is not among the %u before it",
                    index, other, decoder->tiling->reach);
    if (transform >= TRANSFORMS || !tile_fits(ring_at(&decoder->ring, other), transform, tile))
        return fail("is damaged: tile %u under transform %u does not fit tile %" PRIu64, other,
                    transform, index);
    uint16_t *values = tile->values[base], *turned = decoder->scratch.data;
    tile_transform(ring_at(&decoder->ring, other), base, transform, turned);
    for (size_t i = 0; i < tile_samples(tile); i++)
        values[i] = (uint16_t)((uint32_t)values[i] + turned[i] -
                               ((uint32_t)values[i] + turned[i] > maxval ? maxval + 1 : 0));
    return true;
}

/* Puts the tile into the strip's rows as samples, and if references may come, gives it the values
 * of the other base. Prediction needs the pixel to its left, where there is one. */
static void place_tile(struct decoder *decoder, const struct tile *tile, size_t left, unsigned base)
{
    size_t channels = tile->channels, length = tile->width * channels, lead = left ? channels : 0;
    struct shape stretch = decoder->shape;
    uint16_t *scratch = decoder->scratch.data;

    stretch.width = tile->width + (left > 0);
    for (size_t y = 0; y < tile->height; y++) {
        uint16_t *row = row_of(decoder, y + 1),
                 *above = y || decoder->first ? row_of(decoder, y) : NULL;
        size_t start = left * channels;

        memcpy(row + start, tile->values[base] + y * length, length * sizeof *row);
        if (base == ON_RESIDUALS)
            predict_undo(PREDICT_MED, &decoder->shape, above, row, left, left + tile->width);
        if (!decoder->tiling->reach)
            continue;
        if (base == ON_SAMPLES)
            predict_row(PREDICT_MED, &stretch, above ? above + start - lead : NULL,
                        row + start - lead, scratch);
        memcpy(tile->values[!base] + y * length, base == ON_SAMPLES ? scratch + lead : row + start,
               length * sizeof *row);
    }
}

static bool restore_strip(struct decoder *decoder, size_t height)
{
    const struct tiling *tiling = decoder->tiling;
    const uint8_t *record = decoder->records.data;
    size_t largest = ((size_t)tiling_width(tiling, 0) + 1) * height * decoder->shape.channels;

    /* The first strip is as large as any. */
    if (!decoder->first &&
        (!buffer_extend(&decoder->rows,
                        (height + 1) * shape_row_samples(&decoder->shape) * sizeof(uint16_t)) ||
         !buffer_extend(&decoder->scratch, largest * sizeof(uint16_t))))
        return false;
    for (size_t i = 0; i < tiling_across(tiling); i++) {
        struct tile *tile = ring_start(&decoder->ring, tiling, decoder->first + i);
        size_t selector = tile_selector_size(record[0]);
        unsigned base = record[0] % BASES;

        if (!tile ||
            !samples_load(tile->values[base], record + 1 + selector, tile_samples(tile),
                          &decoder->shape) ||
            (selector && !add_reference(decoder, decoder->first + i, record)))
            return false;
        place_tile(decoder, tile, i * tiling->tile, base);
        record += 1 + selector + tile_samples(tile) * shape_sample_bytes(&decoder->shape);
    }
    return true;
}

static bool decode_run(struct reader *reader, const struct tiling *tiling, row_sink *sink,
                       void *context)
{
    struct decoder decoder = {reader, tiling, .shape = tiling_plane(tiling)};
    bool good = ring_open(&decoder.ring, tiling->reach + 1);

    for (uint64_t top = 0; good && top < tiling->shape.height; top += tiling->tile) {
        size_t height = tiling_height(tiling, decoder.first);

        good = read_records(&decoder) && restore_strip(&decoder, height);
        for (size_t y = 1; good && y <= height; y++)
            good = sink(context, &decoder.shape, row_of(&decoder, y));
        if (good)
            memcpy(row_of(&decoder, 0), row_of(&decoder, height),
                   shape_row_samples(&decoder.shape) * sizeof(uint16_t));
        decoder.first += tiling_across(tiling);
    }
    ring_close(&decoder.ring);
    buffer_free(&decoder.records);
    buffer_free(&decoder.scratch);
    buffer_free(&decoder.rows);
    return good;
}

static bool write_row(void *writer, const struct shape *shape, const uint16_t *row)
{
    (void)shape;
    return image_write_row(writer, row);
}

static bool spool_row(void *spool, const struct shape *shape, const uint16_t *row)
{
    return spool_append(spool, row, shape->width * sizeof *row);
}

/* The planes wait in a spool until the last has come. */
static bool decode_planes(struct reader *reader, const struct tiling *tiling,
                          struct image_writer *writer)
{
    const struct shape *shape = &tiling->shape;
    struct source *spool = spool_create(IMAGE_SPOOL_MEMORY);
    size_t size = shape->width * sizeof(uint16_t), got;
    uint16_t *plane = allocate(shape->channels + 1, size),
             *row = plane ? plane + shape->width : NULL;
    bool good = spool && plane;

    for (size_t channel = 0; good && channel < shape->channels; channel++)
        good = decode_run(reader, tiling, spool_row, spool);
    for (uint64_t y = 0; good && y < shape->height; y++) {
        for (uint64_t channel = 0; good && channel < shape->channels; channel++) {
            good = source_read(spool, (channel * shape->height + y) * size, plane, size, &got);
            for (size_t x = 0; x < shape->width; x++)
                row[x * shape->channels + channel] = plane[x];
        }
        good = good && image_write_row(writer, row);
    }
    source_close(spool);
    free(plane);
    return good;
}

bool tiles_decode(struct reader *reader, const struct tiling *tiling, enum image_layout layout)
{
    struct image_writer writer;
    bool good = image_writer_open(&writer, &tiling->shape, layout) &&
                (tiling->planar ? decode_planes(reader, tiling, &writer)
                                : decode_run(reader, tiling, write_row, &writer));

    image_writer_close(&writer);
    return good;
}
