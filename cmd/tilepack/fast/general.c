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
    return !ZSTD_isError(packed) || fail(NO_MEMORY);
}

bool general_encode(const struct band *band, bool predicted, int level, struct buffer *coded)
{
    size_t size = (size_t)shape_bytes(&band->shape);

    if (!predicted)
        return compress(band->stored, size, level, coded);
    uint8_t *residuals = allocate_aligned(size);
    bool good =
        residuals && convert(band, residuals, false) && compress(residuals, size, level, coded);
    free(residuals);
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
    good = good && general_encode(&sample, true, 1, &coded);
    *size = (uint64_t)coded.size * band->shape.height / sample.shape.height;
    buffer_free(&rows);
    buffer_free(&coded);
    return good;
}

/* The library would also take several frames, and those of its old versions. */
bool general_decode(const struct band *band, bool predicted, struct span coded)
{
    size_t size = (size_t)shape_bytes(&band->shape);
    ZSTD_DCtx *context = ZSTD_createDCtx();

    if (!context)
        return fail(NO_MEMORY);
    bool good = coded.size >= 4 && load_le32(coded.bytes) == ZSTD_MAGICNUMBER &&
                ZSTD_findFrameCompressedSize(coded.bytes, coded.size) == coded.size &&
                ZSTD_decompressDCtx(context, band->stored, size, coded.bytes, coded.size) == size;
    ZSTD_freeDCtx(context);
    if (!good)
        return fail("is damaged: a band is not one zstd frame of its size");
    return !predicted || convert(band, band->stored, true);
}
