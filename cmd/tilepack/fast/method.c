#include "method.h"

#include <stdlib.h>

#include "base/huge.h"
#include "base/varint.h"
#include "general.h"
#include "insets.h"
#include "mix/logistic.h"
#include "tilepack/graphics/graphics.h"
#include "tilepack/photo/photo.h"

static bool is_reduced(const struct shape *whole, const struct shape *reduced,
                       const struct reduction *reduction)
{
    return reduction->map || reduced->channels < whole->channels || reduced->maxval < whole->maxval;
}

static bool encode_reduced(struct analysis *analysis, enum method method, struct ans *ans)
{
    const struct band *whole = analysis->band;
    struct reduction none = {0}, *reduction = &analysis->reduction;
    struct band reduced = *whole;
    uint8_t *samples = NULL;

    /* At 8 bits the graphics coder learns by itself what a reduction would take out. */
    if (method == METHOD_GRAPHICS && whole->shape.maxval <= UINT8_MAX)
        reduction = &none;
    bool good = reduction_code(reduction, ans, &reduced.shape);

    if (good && is_reduced(&whole->shape, &reduced.shape, reduction)) {
        reduced.stored = samples = huge_allocate((size_t)shape_bytes(&reduced.shape), 0);
        good = samples && reduction_apply(reduction, whole, &reduced);
    }
    good = good && (method == METHOD_PHOTO ? photo_encode : graphics_code)(&reduced, ans);
    free(samples);
    return good;
}

static bool encode_indexed(struct analysis *analysis, enum method method, struct ans *ans,
                           struct buffer *coded)
{
    struct band indexed = *analysis->band;

    indexed.stored = analysis->indexes;
    if (!palette_code(&analysis->palette, ans, &indexed.shape))
        return false;
    if (method == METHOD_PALETTE_GRAPHICS)
        return graphics_code(&indexed, ans);
    return ans_finish(ans) && general_encode(&indexed, FORM_PACKED, analysis->zstd_level, coded);
}

static enum general_form form_of(enum method method)
{
    return method == METHOD_ZSTD_MED ? FORM_RESIDUALS : FORM_SAMPLES;
}

static bool has_palette(enum method method)
{
    return method == METHOD_PALETTE_GRAPHICS || method == METHOD_PALETTE_ZSTD;
}

bool method_encode(struct analysis *analysis, enum method method, struct buffer *coded)
{
    const struct band *band = analysis->band;
    struct ans ans;

    if (!buffer_append(coded, &(uint8_t){(uint8_t)method}, 1))
        return false;
    if (method == METHOD_STORED)
        return buffer_append(coded, band->stored, (size_t)shape_bytes(&band->shape));
    if (method == METHOD_ZSTD || method == METHOD_ZSTD_MED)
        return general_encode(band, form_of(method), analysis->zstd_level, coded);
    squash_tables_init();
    bool good = ans_open_encoder(&ans, buffer_sink(coded)) &&
                (has_palette(method) ? encode_indexed(analysis, method, &ans, coded)
                                     : encode_reduced(analysis, method, &ans));
    ans_close(&ans);
    return good;
}

/* Fails on a sample over the maxval. */
static bool check_samples(const struct band *band)
{
    return band->shape.maxval == UINT8_MAX || band->shape.maxval == UINT16_MAX ||
           reduction_undo(&(struct reduction){0}, band, band);
}

static bool decode_graphics(const struct band *band, struct ans *ans)
{
    return graphics_code(band, ans) &&
           (!ans->ahead.size || fail_damaged("a band goes on after its last row"));
}

static bool decode_reduced(const struct band *whole, enum method method, struct ans *ans)
{
    struct reduction reduction = {0};
    struct band reduced = *whole;
    bool good = reduction_code(&reduction, ans, &reduced.shape) &&
                (method == METHOD_PHOTO ? photo_decode : decode_graphics)(&reduced, ans) &&
                (is_reduced(&whole->shape, &reduced.shape, &reduction)
                     ? reduction_undo(&reduction, whole, &reduced)
                     : check_samples(whole));

    free(reduction.map);
    return good;
}

static bool decode_indexed(const struct band *whole, enum method method, struct ans *ans)
{
    struct palette palette = {0};
    struct band indexed = *whole;

    return palette_code(&palette, ans, &indexed.shape) &&
           (method == METHOD_PALETTE_GRAPHICS
                ? decode_graphics(&indexed, ans)
                : ans_finish(ans) && general_decode(&indexed, FORM_PACKED, ans->ahead)) &&
           palette_undo(&palette, whole) && check_samples(whole);
}

static bool decode_whole(const struct band *band, struct span coded)
{
    uint8_t method = *coded.bytes;
    struct ans ans;

    span_skip(&coded, 1);
    switch (method) {
    case METHOD_STORED:
        if (coded.size != shape_bytes(&band->shape))
            return fail_damaged("a stored band has the wrong size");
        memcpy(band->stored, coded.bytes, coded.size);
        return check_samples(band);
    case METHOD_ZSTD:
    case METHOD_ZSTD_MED:
        return general_decode(band, form_of(method), coded) && check_samples(band);
    case METHOD_PHOTO:
    case METHOD_GRAPHICS:
    case METHOD_PALETTE_GRAPHICS:
    case METHOD_PALETTE_ZSTD:
        squash_tables_init();
        ans_open_decoder(&ans, coded, NULL);
        return (has_palette(method) ? decode_indexed : decode_reduced)(band, method, &ans);
    default:
        return fail_damaged("a band has the method %d", method);
    }
}

/* Takes a size, and that many bytes. */
static bool take_sized(struct span *coded, struct span *part)
{
    uint64_t size;

    if (!varint_take(coded, &size) || !size || size > coded->size)
        return fail_damaged("a part of a band has an invalid size");
    *part = (struct span){coded->bytes, (size_t)size};
    span_skip(coded, part->size);
    return true;
}

/* Takes a start and a length, which must lie within `whole`. */
static bool take_extent(struct span *coded, uint32_t whole, uint32_t *start, uint32_t *length)
{
    uint64_t first, count;

    if (!varint_take(coded, &first) || !varint_take(coded, &count) || first >= whole || !count ||
        count > whole - first)
        return fail_damaged("an inset lies outside its band");
    *start = (uint32_t)first;
    *length = (uint32_t)count;
    return true;
}

static bool decode_inset(const struct band *band, struct span *coded)
{
    struct rectangle place = {0};
    struct span part = {0};

    if (!take_extent(coded, band->shape.width, &place.x, &place.width) ||
        !take_extent(coded, band->shape.height, &place.y, &place.height) ||
        !take_sized(coded, &part))
        return false;
    struct band inset = inset_band(band, place, NULL);
    bool good = (inset.stored = huge_allocate((size_t)shape_bytes(&inset.shape), 0)) &&
                decode_whole(&inset, part);

    if (good)
        inset_copy_in(band, place, &inset);
    free(inset.stored);
    return good;
}

bool band_decode(const struct band *band, struct span coded)
{
    struct span background = {0};

    if (*coded.bytes != METHOD_INSETS)
        return decode_whole(band, coded);
    span_skip(&coded, 1);
    bool good = take_sized(&coded, &background) && decode_whole(band, background);
    for (size_t left = band->shape.maxval <= UINT8_MAX ? MOST_INSETS : 0; good && coded.size;
         left--)
        good = left ? decode_inset(band, &coded) : fail_damaged("a band has too many insets");
    return good;
}

uint64_t band_decode_memory(const struct shape *shape)
{
    uint64_t inset = shape->maxval <= UINT8_MAX ? huge_memory(shape_bytes(shape)) : 0;
    uint64_t rows = 3 * shape_row_samples(shape) * sizeof(uint16_t);

    return MAX(MAX(photo_decode_memory(shape), graphics_memory(shape)), GENERAL_MEMORY) + inset +
           sizeof(struct value_map) + rows;
}
