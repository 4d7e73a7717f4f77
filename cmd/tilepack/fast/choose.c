/* Which methods are tried on a band. The smallest result is kept. */
#include <stdlib.h>

#include "base/error.h"
#include "base/huge.h"
#include "base/varint.h"
#include "general.h"
#include "insets.h"
#include "method.h"
#include "mix/logistic.h"

enum {
    SMALL_BAND = 16 << 10, /* bytes, up to which every method is tried */
    FEW_BYTES = 2 << 10,   /* coded, up to which zstd is tried too */
    FEW_PIXELS = 16 << 10, /* whose sample of rows is too small to rule out graphics */
    SMALL_BAND_LEVEL = 19,
    LEVEL = 3,
    LEAST_INDEXED = 24, /* colours in the sample of rows; fewer are as cheap without a palette */
};

struct attempts {
    struct analysis analysis;
    struct content content;
    bool small;
    struct buffer *best, latest;
};

static bool attempt(struct attempts *attempts, enum method method)
{
    struct buffer *latest = &attempts->latest, best = *attempts->best;

    latest->size = 0;
    if (!method_encode(&attempts->analysis, method, latest))
        return false;
    if (!best.size || latest->size < best.size) {
        *attempts->best = *latest;
        *latest = best;
    }
    return true;
}

static size_t count_pixels(const struct band *band)
{
    return (size_t)band->shape.width * band->shape.height;
}

/* Looks only once, and only where there can be a palette. */
static bool find_palette(struct attempts *attempts)
{
    struct analysis *analysis = &attempts->analysis;

    if (analysis->indexes || analysis->band->shape.maxval > UINT8_MAX ||
        attempts->content.colors > MOST_SAMPLED_COLORS)
        return true;
    analysis->indexes = huge_allocate(count_pixels(analysis->band), 0);
    return analysis->indexes && palette_find(&analysis->palette, analysis->band, analysis->indexes);
}

/* A palette takes the place of the colours in graphics. It also does in a colour photograph, which
 * then has been quantized, and no longer suits a linear predictor. */
static bool attempt_own_coders(struct attempts *attempts)
{
    struct analysis *analysis = &attempts->analysis;
    const struct band *band = analysis->band;
    struct content content = attempts->content;
    bool all = attempts->small;
    bool photo = all || content.kind != CONTENT_GRAPHICS;
    bool graphics = all || content.kind != CONTENT_PHOTO || count_pixels(band) <= FEW_PIXELS;
    bool palette_may_pay = content.has_color || (graphics && band->shape.channels % 2 == 0);

    if (band->shape.channels > 1 && (all || (palette_may_pay && content.colors >= LEAST_INDEXED)) &&
        !find_palette(attempts))
        return false;
    if (analysis->palette.count) {
        if (!attempt(attempts, METHOD_PALETTE_GRAPHICS))
            return false;
        graphics = all;
    }
    if ((photo || band->shape.maxval > UINT8_MAX) && !reduction_find(&analysis->reduction, band))
        return false;
    return (!photo || attempt(attempts, METHOD_PHOTO)) &&
           (!graphics || attempt(attempts, METHOD_GRAPHICS));
}

/* zstd wins on tiny bands, where our models are still untrained, and on some synthetic patterns. */
static bool attempt_zstd(struct attempts *attempts)
{
    bool worthwhile = attempts->small || attempts->best->size <= FEW_BYTES;
    uint64_t estimate = UINT64_MAX;

    if (!worthwhile && attempts->content.kind != CONTENT_GRAPHICS &&
        !general_estimate(attempts->analysis.band, &estimate))
        return false;
    return (!worthwhile && estimate >= attempts->best->size) ||
           (attempt(attempts, METHOD_ZSTD) && attempt(attempts, METHOD_ZSTD_MED));
}

/* On noise in a few colours, our coders take a little more than the plain indexes do. */
static bool attempt_plain_indexes(struct attempts *attempts)
{
    uint64_t plain_bits = (uint64_t)count_pixels(attempts->analysis.band) *
                          bit_length(MAX(attempts->content.colors, 2) - 1, 8);

    if (!attempts->small && 9 * (uint64_t)attempts->best->size < plain_bits)
        return true;
    return find_palette(attempts) &&
           (!attempts->analysis.palette.count || attempt(attempts, METHOD_PALETTE_ZSTD));
}

static bool encode_whole(const struct band *band, struct content content, struct buffer *coded)
{
    size_t size = (size_t)shape_bytes(&band->shape);
    bool small = size <= SMALL_BAND;
    struct attempts attempts = {
        .analysis = {.band = band, .zstd_level = small ? SMALL_BAND_LEVEL : LEVEL},
        .content = content,
        .small = small,
        .best = coded,
    };

    coded->size = 0;
    bool good = attempt_own_coders(&attempts) && attempt_zstd(&attempts) &&
                attempt_plain_indexes(&attempts) &&
                (coded->size <= size || attempt(&attempts, METHOD_STORED));
    buffer_free(&attempts.latest);
    free(attempts.analysis.indexes);
    free(attempts.analysis.reduction.map);
    return good;
}

static bool append_sized(struct buffer *coded, const struct buffer *part)
{
    return varint_append(coded, part->size) && buffer_append(coded, part->data, part->size);
}

static bool append_inset(const struct band *band, struct rectangle place, uint8_t *scratch,
                         struct buffer *coded)
{
    struct band inset = inset_band(band, place, scratch);
    struct buffer part = {0};

    inset_copy_out(band, place, &inset);
    bool good = encode_whole(&inset, content_of(&inset), &part) && varint_append(coded, place.x) &&
                varint_append(coded, place.width) && varint_append(coded, place.y) &&
                varint_append(coded, place.height) && append_sized(coded, &part);
    buffer_free(&part);
    return good;
}

/* Codes nothing unless what the insets leave is graphics. */
static bool encode_with_insets(const struct band *band, const struct insets *insets,
                               struct buffer *coded)
{
    size_t size = (size_t)shape_bytes(&band->shape);
    struct band background = *band;
    struct buffer part = {0};

    if (!(background.stored = huge_allocate(size, 0)))
        return false;
    memcpy(background.stored, band->stored, size);
    for (size_t i = 0; i < insets->count; i++)
        inset_blank(&background, insets->items[i]);
    struct content content = content_of(&background);
    bool good = true;

    if (content.kind == CONTENT_GRAPHICS) {
        good = encode_whole(&background, content, &part) &&
               buffer_append(coded, &(uint8_t){METHOD_INSETS}, 1) && append_sized(coded, &part);
        for (size_t i = 0; good && i < insets->count; i++)
            good = append_inset(band, insets->items[i], background.stored, coded);
    }
    buffer_free(&part);
    free(background.stored);
    return good;
}

bool band_encode(const struct band *band, struct content content, struct buffer *coded)
{
    bool may_have_insets =
        (content.kind != CONTENT_PHOTO || content.has_blanks) && band->shape.maxval <= UINT8_MAX;
    struct insets insets = {0};

    coded->size = 0;
    if ((may_have_insets && !insets_find(&insets, band)) ||
        (insets.count && !encode_with_insets(band, &insets, coded)))
        return false;
    return (coded->size && coded->size <= shape_bytes(&band->shape)) ||
           encode_whole(band, content, coded);
}
