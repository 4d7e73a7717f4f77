#include "mix/residual.h"

#include <stdlib.h>

#include "mix/ablation.h"
#include "mix/blend.h"

/* The places in a row of weights. Each bucket has three: past it on either side, and its first
 * halving. All later halvings share one. */
enum { AT_SIGN, AT_LATER_HALF, AT_BUCKETS, BUCKET_PLACES = 3, BUCKETS = 10 };

enum { ROWS = 5 };

/* The state while one sample is coded. */
struct binarizer {
    struct channel_weights *tables;
    struct weight *rows[ROWS];
    int32_t centre, sign; /* the whole value nearest the prediction, and the rounding's sign */
    uint32_t shift;       /* brings a deep sample's errors to the scale of a shallow one's */
    int32_t low, high;    /* what the sample can still be */

    uint64_t seen[256 / 64];
    uint32_t seen_below, seen_through; /* how many of those are under `low`, and up to `high` */
};

/* Quantizes a prediction error, scaled down by `bits`. Its sign is taken relative to the
 * binarizer's, which merges mirrored contexts as JPEG-LS does. */
KERNEL_BODY uint32_t signed_error(const struct binarizer *binarizer, const struct errors *errors,
                                  uint32_t bits, uint32_t most)
{
    uint32_t size = bit_length((uint32_t)abs(errors->blend) >> (bits + binarizer->shift), most);

    return binarizer->sign * errors->blend < 0 ? most - size : most + size;
}

/* The errors of the last two samples, which for a first channel belong to the pixel before. */
KERNEL_BODY uint32_t channels_context(const struct binarizer *binarizer, const struct blend *blend)
{
    const struct errors *last = blend->errors[0] - 1;
    uint32_t older = (uint32_t)abs(last[-1].blend) >> binarizer->shift;

    if (!USES(CROSS_CHANNEL))
        return 0;
    if (!blend->channel)
        return log_bucket((((uint32_t)abs(last->blend) >> binarizer->shift) + older) / 2, 15);
    return signed_error(binarizer, last, 2, 7) * 4 +
           (blend->channel > 1 ? bit_length(older / 8, 3) : 0);
}

/* A plain predictor's distance from the blend. Samples often equal one of those exactly. */
KERNEL_BODY int32_t offset_of(const struct binarizer *binarizer, int32_t part)
{
    return 4 + clamp(binarizer->sign * (part / 16 - binarizer->centre) >> binarizer->shift, -4, 4);
}

KERNEL_BODY void select_contexts(struct binarizer *binarizer, struct channel_weights *tables,
                                 const struct blend *blend, int32_t maxval)
{
    const struct errors *here = blend->errors[0];
    const int32_t *around = blend->around[blend->channel];
    uint32_t noise = USES(ERROR_CONTEXTS) ? blend->noise : 0;
    uint32_t edges =
        (uint32_t)(abs(around[WEST] - around[NORTHWEST]) + abs(around[NORTH] - around[NORTHWEST]) +
                   abs(around[NORTH] - around[NORTHEAST]));

    if (USES(CROSS_CHANNEL) && blend->channel)
        noise += (uint32_t)(abs(here[-1].blend) * MIN(blend->channel, 2)) - noise / 4;
    binarizer->low = 0;
    binarizer->high = maxval;
    binarizer->centre = (blend->prediction + 8) / 16;
    binarizer->sign = blend->prediction >= 16 * binarizer->centre ? 1 : -1;
    binarizer->shift = maxval > 255 ? bit_length(noise >> 10, 12) : 0;
    noise >>= binarizer->shift;

    uint32_t level = log_bucket(noise / 8, 15), edge = log_bucket(edges >> binarizer->shift, 15);
    uint32_t west =
        USES(ERROR_CONTEXTS) ? signed_error(binarizer, here - blend->channels, 3, 5) : 0;
    uint32_t north = USES(ERROR_CONTEXTS) ? signed_error(binarizer, blend->errors[1], 3, 5) : 0;
    int32_t fraction = abs(blend->prediction - 16 * binarizer->centre) / 2;

    binarizer->rows[0] =
        tables->noise[log_bucket(noise / 4, 23)][fraction][MIN(binarizer->shift, 3)];
    binarizer->rows[1] = tables->channels[channels_context(binarizer, blend)][level];
    binarizer->rows[2] = tables->beside[west][north][level / 2];
    binarizer->rows[3] = tables->shape[offset_of(binarizer, blend->parts[BY_LEFT])][offset_of(
        binarizer, blend->parts[BY_ABOVE])][offset_of(binarizer, blend->parts[BY_GRADIENT])];
    binarizer->rows[4] =
        tables->brightness[binarizer->centre * 16 / (maxval + 1)][edge][binarizer->sign > 0];
    binarizer->tables = tables;
}

static uint32_t count_below(const uint64_t *set, int32_t value)
{
    int count = value % 64 ? __builtin_popcountll(set[value / 64] << (64 - value % 64)) : 0;

    for (int32_t i = 0; i < value / 64; i++)
        count += __builtin_popcountll(set[i]);
    return (uint32_t)count;
}

/* Codes whether the sample is past `edge` in the direction of `sign`, unless the range left to it
 * implies the answer. */
KERNEL_BODY bool code_is_past(struct binarizer *binarizer, struct ans *ans, enum bin bin,
                              size_t place, int32_t edge, int32_t sign, int32_t sample,
                              bool tracked)
{
    struct weight *weights[ROWS + 1];
    bool up = sign > 0;
    int32_t cut = edge + up;
    uint32_t seen = 0;

    if (cut <= binarizer->low || cut > binarizer->high)
        return (cut <= binarizer->low) == up;
#pragma GCC unroll 5
    for (size_t i = 0; i < ROWS; i++)
        weights[i] = &binarizer->rows[i][place];
    if (tracked) {
        seen = count_below(binarizer->seen, cut);
        uint32_t under = log_bucket(seen - binarizer->seen_below, 15),
                 over = log_bucket(binarizer->seen_through - seen, 15);
        weights[ROWS] = &binarizer->tables->seen[bin][up ? under : over][up ? over : under];
    }
    bool bit = logistic_code_bit(ans, weights, ROWS + (size_t)tracked, RATE_RESIDUAL,
                                 (sample >= cut) == up);
    if (bit == up) {
        binarizer->low = cut;
        binarizer->seen_below = seen;
    } else {
        binarizer->high = cut - 1;
        binarizer->seen_through = seen;
    }
    return bit;
}

/* The sign, then buckets that double in width, then a bisection of the bucket. */
KERNEL_BODY int32_t binarize(struct binarizer *binarizer, struct ans *ans, int32_t sample,
                             bool tracked)
{
    bool side = code_is_past(binarizer, ans, BIN_SIGN, AT_SIGN, binarizer->centre, binarizer->sign,
                             sample, tracked);
    int32_t sign = side ? binarizer->sign : -binarizer->sign, width = 1 << binarizer->shift;
    int32_t edge = binarizer->centre + sign * (width - !side);
    size_t place = AT_BUCKETS, bucket = 0;

    while (code_is_past(binarizer, ans, BIN_BUCKET, place + side, edge, sign, sample, tracked)) {
        width *= ++bucket > 1 ? 2 : 1;
        edge += sign * width;
        place = AT_BUCKETS + BUCKET_PLACES * MIN(bucket, BUCKETS - 1);
    }
    for (place += 2; binarizer->low < binarizer->high; place = AT_LATER_HALF) {
        width /= 2;
        if (!code_is_past(binarizer, ans, BIN_BISECT, place, edge - sign * width, sign, sample,
                          tracked))
            edge -= sign * width;
    }
    return binarizer->low;
}

/* An excluded pixel that differs only in the last channel rules its value out. */
static void load_palette(struct binarizer *binarizer, const uint64_t *seen,
                         const union pixel *pixel, size_t channel, bool last,
                         const struct excluded *excluded)
{
    memcpy(binarizer->seen, seen, sizeof binarizer->seen);
    for (size_t i = 0; last && i < excluded->count; i++) {
        const uint16_t *samples = excluded->pixels[i].samples;

        if (memcmp(samples, pixel->samples, channel * sizeof *samples) == 0)
            binarizer->seen[samples[channel] / 64] &= ~((uint64_t)1 << samples[channel] % 64);
    }
    binarizer->seen_below = 0;
    binarizer->seen_through = count_below(binarizer->seen, 256);
}

void residual_code_pixel(struct residual_model *residuals, struct ans *ans, struct rows *rows,
                         size_t x, const struct excluded *excluded)
{
    union pixel *pixel = &rows->pixels[0][x];
    size_t channels = rows->shape.channels;
    int32_t maxval = (int32_t)rows->shape.maxval;
    uint64_t before = 0;
    struct blend blend;

    rows->has_errors[0] = true;
    blend_start(&blend, rows, x);
    for (size_t channel = 0; channel < channels; channel++) {
        int32_t sample = pixel->samples[channel];
        struct binarizer binarizer;

        blend_predict(&blend, &residuals->linears[channel]);
        select_contexts(&binarizer, &residuals->channels[channel], &blend, maxval);
        if (USES(PALETTE) && excluded && maxval <= 255) {
            uint64_t *seen = residuals->seen[before >> (64 - SEEN_BITS)];

            load_palette(&binarizer, seen, pixel, channel, channel + 1 == channels, excluded);
            sample = binarize(&binarizer, ans, sample, true);
            seen[sample / 64] |= (uint64_t)1 << sample % 64;
            before = hash_add(before, (uint64_t)sample);
        } else {
            sample = binarize(&binarizer, ans, sample, false);
        }
        pixel->samples[channel] = (uint16_t)sample;
        blend_update(&blend, &residuals->linears[channel], sample);
    }
}
