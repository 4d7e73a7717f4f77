#include "header.h"

#include <stdio.h>

#include "base/error.h"
#include "fast/fast.h"
#include "mix/value_map.h"
#include "tiles/tile.h"

enum { MAGIC_SIZE = sizeof TPK_MAGIC - 1, LATEST_VERSION = 2 };

/* Where the fields lie. Those of the shape are where a tile stream has them. */
enum {
    AT_VERSION = MAGIC_SIZE,
    AT_BACKEND = TILING_SHAPE_END,
    AT_LEVEL,
    AT_LAYOUT,
    AT_COLOR,
    AT_TILE,
    AT_WINDOW,
    AT_TABLE
};

enum { INTERLEAVED, PLANAR, RANKED, WITH_METADATA = 0x80 /* added to any of those */ };

const struct codec *const tpk_codecs[] = {&codec_zlib, &codec_zstd, &codec_brotli, &codec_mix};

/* `spare` is what a library needs beside its window: zstd's blocks and brotli's largest code
 * tables. brotli's window grows by doubling, so for a moment it holds one and a half; and its
 * qualities 0 and 1 write no window under 18 bits. */
static const struct {
    uint8_t least_window, most_window, half_windows;
    uint32_t spare;
} bounds[] = {
    [TPK_ZLIB] = {15, 15, 2, 16 << 10},
    [TPK_ZSTD] = {10, 27, 2, 640 << 10},
    [TPK_BROTLI] = {18, 24, 3, 3584 << 10},
    [TPK_MIX] = {LEAST_MODEL_BITS, MOST_WINDOW_BITS, 0, 0},
    [TPK_FAST] = {LEAST_BAND_BITS, MOST_BAND_BITS, 0, 0},
};

void tpk_write_header(const struct tpk_header *header, uint8_t bytes[TPK_HEADER_SIZE])
{
    memcpy(bytes, TPK_MAGIC, MAGIC_SIZE);
    bytes[AT_VERSION] = header->compact_metadata ? 2 : 1; /* they differ in nothing else */
    tiling_put_shape(bytes, &header->shape);
    bytes[AT_BACKEND] = (uint8_t)header->backend;
    bytes[AT_LEVEL] = header->level;
    bytes[AT_LAYOUT] = header->ranked ? RANKED : header->planar ? PLANAR : INTERLEAVED;
    bytes[AT_LAYOUT] |= header->has_metadata ? WITH_METADATA : 0;
    bytes[AT_COLOR] = (uint8_t)header->color;
    bytes[AT_TILE] = header->tile;
    bytes[AT_WINDOW] = header->window_bits;
    bytes[AT_TABLE] = header->table_bits;
}

bool tpk_check_version(struct span bytes)
{
    if (!bytes.size)
        return fail("is empty");
    if (memcmp(bytes.bytes, TPK_MAGIC, MIN(bytes.size, MAGIC_SIZE)) != 0)
        return fail("is not a .tpk file; -d and -s read what tilepack has packed");
    return bytes.size <= AT_VERSION ||
           (bytes.bytes[AT_VERSION] && bytes.bytes[AT_VERSION] <= LATEST_VERSION) ||
           fail("is a .tpk file of version %d, and this release reads versions 1 to %d",
                bytes.bytes[AT_VERSION], LATEST_VERSION);
}

static bool is_valid(const struct tpk_header *header)
{
    bool windowed = header->window_bits >= bounds[header->backend].least_window &&
                    header->window_bits <= bounds[header->backend].most_window;

    if (header->backend == TPK_FAST)
        return windowed && !header->planar && !header->ranked && !header->color && !header->tile &&
               !header->table_bits;
    if (header->backend != TPK_MIX)
        return windowed && header->tile && !header->table_bits && !header->ranked;
    if (header->planar || header->color)
        return false;
    return windowed
               ? header->table_bits >= LEAST_MODEL_BITS && header->table_bits <= MOST_TABLE_BITS
               : !header->window_bits && header->table_bits <= QUICK_MIX && !header->tile;
}

bool tpk_read_header(const uint8_t bytes[TPK_HEADER_SIZE], struct tpk_header *header)
{
    int layout = bytes[AT_LAYOUT] & ~WITH_METADATA;

    if (bytes[AT_BACKEND] >= TPK_BACKENDS)
        return fail("has the backend %d, which this release does not know", bytes[AT_BACKEND]);
    if (layout > RANKED || bytes[AT_COLOR] > COLOR_YCOCG)
        return fail("has a layout that this release does not know");
    *header = (struct tpk_header){
        .shape = tiling_get_shape(bytes),
        .backend = bytes[AT_BACKEND],
        .level = bytes[AT_LEVEL],
        .planar = layout == PLANAR,
        .ranked = layout == RANKED,
        .has_metadata = bytes[AT_LAYOUT] & WITH_METADATA,
        .compact_metadata = bytes[AT_VERSION] >= 2,
        .color = bytes[AT_COLOR],
        .tile = bytes[AT_TILE],
        .window_bits = bytes[AT_WINDOW],
        .table_bits = bytes[AT_TABLE],
    };
    return shape_check(&header->shape) &&
           (is_valid(header) || fail("declares bounds that the format does not allow"));
}

struct backend tpk_backend(const struct tpk_header *header)
{
    if (header->backend == TPK_FAST)
        return (struct backend){.name = "fast"};
    struct backend backend = {.codec = tpk_codecs[header->backend],
                              .level = header->level,
                              .window_bits = header->window_bits};

    snprintf(backend.name, sizeof backend.name, header->backend == TPK_MIX ? "%s" : "%s-%d",
             backend.codec->name, backend.level);
    return backend;
}

enum tpk_backend tpk_backend_id(const struct backend *backend)
{
    enum tpk_backend id = TPK_ZLIB;

    while (id < TPK_FAST && tpk_codecs[id] != backend->codec)
        id++;
    return id < TPK_FAST ? id : TPK_BACKENDS;
}

struct model_settings tpk_model_settings(const struct tpk_header *header)
{
    return (struct model_settings){header->window_bits, header->tile, header->table_bits,
                                   header->window_bits, .quick = header->table_bits == QUICK_MIX};
}

struct tiling tpk_tiling(const struct tpk_header *header)
{
    return (struct tiling){header->shape, header->tile, .planar = header->planar};
}

uint64_t tpk_stream_size(const struct tpk_header *header, uint32_t rows)
{
    struct tiling tiling = tpk_tiling(header);
    uint64_t strips = ((uint64_t)rows + header->tile - 1) / header->tile;

    tiling.shape.height = rows;
    return shape_bytes(&tiling.shape) + strips * tiling_across(&tiling) * tiling_runs(&tiling);
}

uint64_t tpk_memory(const struct tpk_header *header)
{
    enum { BUFFERS = 768 << 10 }; /* the reader's block, a chunk, a library's output, stdout's */
    uint64_t row = shape_row_samples(&header->shape) * sizeof(uint16_t), memory = BUFFERS + 3 * row;
    uint64_t side = header->tile, tile = (side + 1) * side * MOST_CHANNELS * sizeof(uint16_t);
    struct model_settings settings = tpk_model_settings(header);

    if (header->backend == TPK_FAST)
        return memory + fast_memory(&header->shape, header->window_bits);
    if (header->backend == TPK_MIX)
        return memory + model_memory(&header->shape, &settings) + sizeof(struct value_map);

    /* A strip as records and as rows, and a tile: on both bases, and as scratch. */
    return memory + tpk_stream_size(header, header->tile) + (side + 1) * row + (BASES + 1) * tile +
           bounds[header->backend].spare +
           ((uint64_t)bounds[header->backend].half_windows << header->window_bits) / 2;
}

bool tpk_shrink(struct tpk_header *header)
{
    if (header->window_bits <= bounds[header->backend].least_window)
        return false;
    header->window_bits--;
    if (header->table_bits > LEAST_MODEL_BITS)
        header->table_bits--;
    return true;
}

bool tpk_fit(struct tpk_header *header, uint64_t memory)
{
    while (tpk_memory(header) > memory)
        if (!tpk_shrink(header))
            return false;
    return true;
}
