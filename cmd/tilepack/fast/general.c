#include "general.h"

#include <stdlib.h>
#include <zstd.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "image/predict.h"
#include "image/samples.h"

enum { SLABS = 3, SLAB_ROWS = 5 };

/* Writes the band's residuals to `to`, or with `undo` the samples that they stand for. */
static bool convert(const struct band *band, uint8_t *to, bool undo)
{
    const struct shape *shape = &band->shape;
    size_t count = shape_row_samples(shape);
    uint16_t *rows = allocate(3 * count, sizeof *rows);
    bool good = rows;

    for (size_t y = 0; good && y < shape->height; y++) {
        uint16_t *row = rows + y % 2 * count, *above = y ? rows + (y - 1) % 2 * count : NULL;
        uint16_t *result = undo ? row : rows + 2 * count;

        if (!(good = samples_load(row, band_row(band, y), count, shape)))
            break;
        if (undo)
            predict_undo(PREDICT_MED, shape, above, row, 0, shape->width);
        else
            predict_row(PREDICT_MED, shape, above, row, result);
        to += samples_store(to, result, count, shape);
    }
    free(rows);
    return good;
}

static bool compress(const uint8_t *bytes, size_t size, int level, struct buffer *coded)
{
    size_t before = coded->size, room = ZSTD_compressBound(size);
    void *to = buffer_extend(coded, room);

    if (!to)
        return false;
    size_t packed = ZSTD_compress(to, room, bytes, size, level);
    coded->size = before + packed;
    return !ZSTD_isError(packed) || fail_memory();
}

static unsigned packed_bits(const struct shape *shape)
{
    return shape->maxval < 2 ? 1 : shape->maxval < 4 ? 2 : shape->maxval < 16 ? 4 : 8;
}

/* Each row starts a new byte, so that equal rows have equal bytes. */
static size_t packed_row_bytes(const struct shape *shape)
{
    return ((size_t)shape->width * packed_bits(shape) + 7) / 8;
}

static void pack(const struct band *band, uint8_t *to)
{
    size_t bits = packed_bits(&band->shape), size = packed_row_bytes(&band->shape);

    memset(to, 0, size * band->shape.height);
    for (size_t y = 0; y < band->shape.height; y++, to += size) {
        const uint8_t *row = band_row(band, y);

        for (size_t x = 0, width = band->shape.width; x < width; x++)
            to[x * bits / 8] |= (uint8_t)(row[x] << x * bits % 8);
    }
}

/* From the last value, since they spread out in place. */
static void unpack(const struct band *band)
{
    size_t bits = packed_bits(&band->shape), size = packed_row_bytes(&band->shape);

    for (size_t y = band->shape.height; bits < 8 && y--;) {
        const uint8_t *from = band->stored + y * size;
        uint8_t *row = band_row(band, y);

        for (size_t x = band->shape.width; x--;)
            row[x] = (uint8_t)(from[x * bits / 8] >> x * bits % 8 & ((1 << bits) - 1));
    }
}

static size_t form_size(const struct shape *shape, enum general_form form)
{
    return form == FORM_PACKED ? packed_row_bytes(shape) * shape->height
                               : (size_t)shape_bytes(shape);
}

bool general_encode(const struct band *band, enum general_form form, int level,
                    struct buffer *coded)
{
    size_t size = form_size(&band->shape, form);

    if (form == FORM_SAMPLES)
        return compress(band->stored, size, level, coded);
    uint8_t *bytes = allocate_aligned(size);
    bool good = bytes;

    if (good && form == FORM_PACKED)
        pack(band, bytes);
    else if (good)
        good = convert(band, bytes, false);
    good = good && compress(bytes, size, level, coded);
    free(bytes);
    return good;
}

bool general_estimate(const struct band *band, uint64_t *size)
{
    struct band sample = *band;
    struct buffer rows = {0}, coded = {0};
    uint32_t slab_rows = MIN(SLAB_ROWS, band->shape.height);
    bool good = true;

    for (uint32_t slab = 0; good && slab < SLABS; slab++)
        good = buffer_append(
            &rows, band_row(band, (band->shape.height - slab_rows) * (2 * slab + 1) / (2 * SLABS)),
            slab_rows * band_row_bytes(band));
    sample.stored = rows.data;
    sample.shape.height = SLABS * slab_rows;
    good = good && general_encode(&sample, FORM_RESIDUALS, 1, &coded);
    *size = (uint64_t)coded.size * band->shape.height / sample.shape.height;
    buffer_free(&rows);
    buffer_free(&coded);
    return good;
}

/* The library would also take several frames, and those of its old versions. */
bool general_decode(const struct band *band, enum general_form form, struct span coded)
{
    size_t size = form_size(&band->shape, form);
    ZSTD_DCtx *context = ZSTD_createDCtx();

    if (!context)
        return fail_memory();
    bool good = coded.size >= 4 && load_le32(coded.bytes) == ZSTD_MAGICNUMBER &&
                ZSTD_findFrameCompressedSize(coded.bytes, coded.size) == coded.size &&
                ZSTD_decompressDCtx(context, band->stored, size, coded.bytes, coded.size) == size;
    ZSTD_freeDCtx(context);
    if (!good)
        return fail_damaged("a band is not one zstd frame of its size");
    if (form == FORM_PACKED)
        unpack(band);
    return form != FORM_RESIDUALS || convert(band, band->stored, true);
}
