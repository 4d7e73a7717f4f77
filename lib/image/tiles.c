/* A strip is held in its stored form, and grows as its bytes arrive: a header alone, however large
 * an image it claims, costs a few rows. */
#include "image/tiles.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "image/residuals.h"
#include "image/samples.h"
#include "process.h"

#define MAGIC                                                                                      \
    "\x89"                                                                                         \
    "BCT"
#define WHAT "the tile stream"

enum { FORMAT_VERSION = 1, MAGIC_SIZE = 4, HEADER_SIZE = 18 };

/* Where the header's fields lie. */
enum { AT_VERSION = 4, AT_CHANNELS = 5, AT_MAXVAL = 6, AT_WIDTH = 8, AT_HEIGHT = 12, AT_TILE = 16 };

static void put_little(uint8_t *bytes, int size, uint32_t value)
{
    for (int i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t get_little(const uint8_t *bytes, int size)
{
    uint32_t value = 0;

    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

bool tiles_have_header(struct reader *reader)
{
    return reader_peek(reader) == (uint8_t)MAGIC[0];
}

bool tiles_write_header(const struct tiling *tiling)
{
    uint8_t header[HEADER_SIZE] = MAGIC;

    header[AT_VERSION] = FORMAT_VERSION;
    header[AT_CHANNELS] = (uint8_t)tiling->shape.channels;
    put_little(header + AT_MAXVAL, 2, tiling->shape.maxval);
    put_little(header + AT_WIDTH, 4, tiling->shape.width);
    put_little(header + AT_HEIGHT, 4, tiling->shape.height);
    put_little(header + AT_TILE, 2, tiling->tile);
    return output_write(header, sizeof header);
}

bool tiles_read_header(struct reader *reader, struct tiling *tiling)
{
    uint8_t header[HEADER_SIZE];

    if (reader_copy(reader, header, MAGIC_SIZE) < MAGIC_SIZE ||
        memcmp(header, MAGIC, MAGIC_SIZE) != 0)
        return !reader->failed && fail("is not a tile stream; a bare one needs --raw WxHxC");
    if (!reader_need(reader, header + AT_VERSION, HEADER_SIZE - AT_VERSION, WHAT))
        return false;
    if (header[AT_VERSION] != FORMAT_VERSION)
        return fail("is a tile stream of version %d, and this release reads version %d",
                    header[AT_VERSION], FORMAT_VERSION);
    *tiling = (struct tiling){
        .shape = {get_little(header + AT_WIDTH, 4), get_little(header + AT_HEIGHT, 4),
                  header[AT_CHANNELS], get_little(header + AT_MAXVAL, 2)},
        .tile = get_little(header + AT_TILE, 2),
    };
    if (!tiling->tile || tiling->tile > TILE_LIMIT)
        return fail("is damaged: the tile size is %u, not 1 to %d", tiling->tile, TILE_LIMIT);
    return shape_check(&tiling->shape);
}

/* Sizes in stored bytes. */
struct strip {
    struct buffer bytes;
    size_t rows, row_size, tile_row_size, tiles;
};

static struct strip strip_of(const struct shape *shape, uint32_t tile)
{
    return (struct strip){
        .row_size = shape_row_samples(shape) * shape_sample_bytes(shape),
        .tile_row_size = (size_t)tile * shape->channels * shape_sample_bytes(shape),
        .tiles = (shape->width + tile - 1) / tile,
    };
}

/* The last tile of a strip may be narrower. */
static size_t tile_row_size(const struct strip *strip, size_t tile)
{
    return MIN(strip->tile_row_size, strip->row_size - tile * strip->tile_row_size);
}

/* The strip holds whole rows. Each tile is put together in `body`. */
static bool write_strip(const struct strip *strip, enum tile_mode mode, struct buffer *body)
{
    for (size_t tile = 0; tile < strip->tiles; tile++) {
        const uint8_t *from = (uint8_t *)strip->bytes.data + tile * strip->tile_row_size;
        size_t size = tile_row_size(strip, tile);

        body->size = 0;
        uint8_t *to = buffer_extend(body, 1 + strip->rows * size);
        if (!to)
            return false;
        *to++ = (uint8_t)mode;
        for (size_t y = 0; y < strip->rows; y++)
            memcpy(to + y * size, from + y * strip->row_size, size);
        if (!output_write(body->data, body->size))
            return false;
    }
    return true;
}

static bool add_row(struct strip *strip, struct scan *scan, enum tile_mode mode)
{
    const struct shape *shape = &scan->image->shape;

    if (!scan_next_row(scan))
        return false;
    if (mode == TILE_MED)
        predict_row(PREDICT_MED, shape, scan->above, scan->row, scan->result);
    uint8_t *stored = buffer_extend(&strip->bytes, strip->row_size);
    if (stored)
        samples_store(stored, mode == TILE_MED ? scan->result : scan->row, shape_row_samples(shape),
                      shape);
    strip->rows++;
    return stored;
}

bool tiles_encode(struct image *image, uint32_t tile, enum tile_mode mode)
{
    struct strip strip = strip_of(&image->shape, tile);
    struct buffer body = {0};
    struct scan scan;
    bool good = scan_open(&scan, image);

    while (good && image->rows_read < image->shape.height) {
        strip.rows = strip.bytes.size = 0;
        while (good && strip.rows < tile && image->rows_read < image->shape.height)
            good = add_row(&strip, &scan, mode);
        good = good && write_strip(&strip, mode, &body);
    }
    buffer_free(&body);
    buffer_free(&strip.bytes);
    scan_close(&scan);
    return good;
}

/* The strip holds tiles as the stream has them, each behind its mode byte. */
static bool read_strip(struct strip *strip, struct reader *reader, uint64_t first_tile)
{
    strip->bytes.size = 0;
    for (size_t tile = 0; tile < strip->tiles; tile++) {
        uint8_t mode;

        if (!reader_need(reader, &mode, 1, WHAT) || !buffer_append(&strip->bytes, &mode, 1))
            return false;
        for (size_t left = strip->rows * tile_row_size(strip, tile), size; left; left -= size) {
            size = MIN(left, READER_BLOCK);
            uint8_t *to = buffer_extend(&strip->bytes, size);
            if (!to || !reader_need(reader, to, size, WHAT))
                return false;
        }
        if (mode >= TILE_MODES)
            return fail("is damaged: tile %" PRIu64 " has the unknown mode %d", first_tile + tile,
                        mode);
    }
    return true;
}

static bool restore_row(const struct strip *strip, const struct tiling *tiling, size_t y,
                        const uint16_t *above, uint16_t *row)
{
    const struct shape *shape = &tiling->shape;
    const uint8_t *at = strip->bytes.data;

    for (size_t tile = 0; tile < strip->tiles; tile++) {
        size_t size = tile_row_size(strip, tile), from = tile * tiling->tile;
        size_t to = MIN(from + tiling->tile, shape->width);

        if (!samples_load(row + from * shape->channels, at + 1 + y * size,
                          (to - from) * shape->channels, shape))
            return false;
        if (*at == TILE_MED)
            predict_undo(PREDICT_MED, shape, above, row, from, to);
        at += 1 + strip->rows * size;
    }
    return true;
}

bool tiles_decode(struct reader *reader, const struct tiling *tiling, enum image_layout layout)
{
    const struct shape *shape = &tiling->shape;
    struct strip strip = strip_of(shape, tiling->tile);
    struct image_writer writer = {0};
    size_t count = shape_row_samples(shape);
    uint16_t *rows = allocate(2 * count, sizeof *rows), *above = NULL;
    bool good = rows && image_writer_open(&writer, shape, layout);

    for (uint32_t y = 0; good && y < shape->height; y++) {
        uint16_t *row = rows + y % 2 * count;

        if (y % tiling->tile == 0) {
            strip.rows = MIN(tiling->tile, shape->height - y);
            good = read_strip(&strip, reader, (uint64_t)(y / tiling->tile) * strip.tiles);
        }
        good = good && restore_row(&strip, tiling, y % tiling->tile, above, row) &&
               image_write_row(&writer, row);
        above = row;
    }
    image_writer_close(&writer);
    buffer_free(&strip.bytes);
    free(rows);
    return good;
}
