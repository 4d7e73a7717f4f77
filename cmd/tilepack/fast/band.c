/* Which coder a band gets. */
#include "band.h"

#include <stdlib.h>

#include "general.h"
#include "graphics.h"
#include "mix/logistic.h"
#include "photo.h"
#include "reduce.h"
#include "room.h"

enum method { METHOD_STORED, METHOD_ZSTD, METHOD_ZSTD_MED, METHOD_PHOTO, METHOD_GRAPHICS };

enum {
    SMALL_BAND = 16 << 10, /* bytes, up to which every method is tried */
    FEW_BYTES = 2 << 10,   /* coded, up to which zstd is tried too */
    SMALL_BAND_LEVEL = 19,
    LEVEL = 3,
};

struct attempts {
    const struct band *band;
    struct reduction reduction;
    struct buffer *best, latest;
};

static bool is_reduced(const struct shape *whole, const struct shape *reduced,
                       const struct reduction *reduction)
{
    return reduction->map || reduced->channels < whole->channels || reduced->maxval < whole->maxval;
}

static bool encode_modelled(struct attempts *attempts, enum method method)
{
    const struct band *whole = attempts->band;
    struct reduction none = {0}, *reduction = &attempts->reduction;
    struct band reduced = *whole;
    struct room room = {0};
    struct ans ans;

    /* At 8 bits the graphics coder learns by itself what a reduction would take out. */
    if (method == METHOD_GRAPHICS && whole->shape.maxval <= UINT8_MAX)
        reduction = &none;
    bool good = ans_open_encoder(&ans, buffer_sink(&attempts->latest)) &&
                reduction_code(reduction, &ans, &reduced.shape);

    if (good && is_reduced(&whole->shape, &reduced.shape, reduction)) {
        good = room_resize(&room, (size_t)shape_bytes(&reduced.shape), 0);
        reduced.stored = room.bytes;
        good = good && reduction_apply(reduction, whole, &reduced);
    }
    good = good && (method == METHOD_PHOTO ? photo_encode : graphics_code)(&reduced, &ans);
    ans_close(&ans);
    room_free(&room);
    return good;
}

/* Keeps the result if it is the smallest so far. */
static bool attempt(struct attempts *attempts, enum method method)
{
    const struct band *band = attempts->band;
    struct buffer *latest = &attempts->latest, best = *attempts->best;
    size_t size = (size_t)shape_bytes(&band->shape);
    int level = size <= SMALL_BAND ? SMALL_BAND_LEVEL : LEVEL;

    latest->size = 0;
    if (!buffer_append(latest, &(uint8_t){(uint8_t)method}, 1) ||
        !(method == METHOD_STORED ? buffer_append(latest, band->stored, size)
          : method < METHOD_PHOTO ? general_encode(band, method == METHOD_ZSTD_MED, level, latest)
                                  : encode_modelled(attempts, method)))
        return false;
    if (!best.size || latest->size < best.size) {
        *attempts->best = *latest;
        *latest = best;
    }
    return true;
}

/* Our coders have more to learn than zstd, and do not suit some made-up patterns. */
static bool attempt_general(struct attempts *attempts, enum content content)
{
    const struct band *band = attempts->band;
    bool worthwhile = shape_bytes(&band->shape) <= SMALL_BAND || attempts->best->size <= FEW_BYTES;
    uint64_t estimate = UINT64_MAX;

    if (!worthwhile && content == CONTENT_PHOTO && !general_estimate(band, &estimate))
        return false;
    return (!worthwhile && estimate >= attempts->best->size) ||
           (attempt(attempts, METHOD_ZSTD) && attempt(attempts, METHOD_ZSTD_MED));
}

bool band_encode(const struct band *band, enum content content, struct buffer *coded)
{
    struct attempts attempts = {.band = band, .best = coded};
    size_t size = (size_t)shape_bytes(&band->shape);

    squash_tables_init();
    coded->size = 0;
    content = size <= SMALL_BAND ? CONTENT_UNSURE : content;
    bool good = ((content == CONTENT_GRAPHICS && band->shape.maxval <= UINT8_MAX) ||
                 (reduction_find(&attempts.reduction, band) && attempt(&attempts, METHOD_PHOTO))) &&
                (content == CONTENT_PHOTO || attempt(&attempts, METHOD_GRAPHICS)) &&
                attempt_general(&attempts, content) &&
                (coded->size <= size || attempt(&attempts, METHOD_STORED));
    buffer_free(&attempts.latest);
    free(attempts.reduction.map);
    return good;
}

/* Fails on a sample over the maxval, where a sample's bytes have room for one. */
static bool check_samples(const struct band *band)
{
    return band->shape.maxval == UINT8_MAX || band->shape.maxval == UINT16_MAX ||
           reduction_undo(&(struct reduction){0}, band, band);
}

static bool decode_modelled(const struct band *whole, enum method method, struct span coded)
{
    struct reduction reduction = {0};
    struct band reduced = *whole;
    struct ans ans;

    squash_tables_init();
    ans_open_decoder(&ans, coded, NULL);
    bool good = reduction_code(&reduction, &ans, &reduced.shape);
    if (good && method == METHOD_PHOTO)
        good = photo_decode(&reduced, &ans);
    else if (good)
        good = graphics_code(&reduced, &ans) &&
               (!ans.ahead.size || fail("is damaged: a band goes on after its last row"));
    good = good && (is_reduced(&whole->shape, &reduced.shape, &reduction)
                        ? reduction_undo(&reduction, whole, &reduced)
                        : check_samples(whole));
    free(reduction.map);
    return good;
}

bool band_decode(const struct band *band, struct span coded)
{
    uint8_t method = *coded.bytes;

    span_skip(&coded, 1);
    switch (method) {
    case METHOD_STORED:
        if (coded.size != shape_bytes(&band->shape))
            return fail("is damaged: a stored band has the wrong size");
        memcpy(band->stored, coded.bytes, coded.size);
        return check_samples(band);
    case METHOD_ZSTD:
    case METHOD_ZSTD_MED:
        return general_decode(band, method == METHOD_ZSTD_MED, coded) && check_samples(band);
    case METHOD_PHOTO:
    case METHOD_GRAPHICS:
        return decode_modelled(band, method, coded);
    default:
        return fail("is damaged: a band has the method %d", method);
    }
}

uint64_t band_decode_memory(const struct shape *shape)
{
    return MAX(MAX(photo_decode_memory(shape), graphics_memory(shape)), GENERAL_MEMORY) +
           sizeof(struct value_map) + 3 * shape_row_samples(shape) * sizeof(uint16_t);
}
