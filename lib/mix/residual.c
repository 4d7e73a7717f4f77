#include "mix/residual.h"

#include <stdlib.h>

#include "mix/ablation.h"
#include "mix/blend.h"

/* The places in a row of weights. Each bucket has three: past it on either side, and its first
 * halving. All later halvings share one, and the last bucket stands for all beyond it. The first
 * vector codes residuals of up to 4, and the second up to 16; none of theirs comes twice in a
 * sample. */
enum {
    AT_SIGN,
    AT_LATER_HALVING = COMMON_PLACES,
    BUCKETS = 10,
    SECOND_VECTOR = 3 /* its first bucket */
};

/* The later halvings and those of the first two buckets are close to even, and lie together. The
 * quick variant gives them one weight. */
enum { AFTER_FINE_HALVINGS = AT_LATER_HALVING + 3 };

static const struct {
    uint8_t past, halving;
} buckets[BUCKETS] = {{1, 17},  {3, 18},  {5, 7},   {8, 10},  {11, 13},
                      {14, 19}, {20, 22}, {23, 25}, {26, 28}, {29, 31}};

#define ROW_OF(context) offsetof(struct contexts, context)

/* The quick variant has four: for its first channel, brightness takes the place of the channels. */
enum { NOISE, SHAPE, BESIDE, CHANNELS, BRIGHTNESS, ROWS };

/* The code is compiled for each of these. With a palette, a decision has one more weight. */
enum mode { MODE_QUICK, MODE_FULL, MODE_PALETTE };

KERNEL_BODY size_t rows_of(enum mode mode)
{
    return mode == MODE_QUICK ? ROWS - 1 : ROWS;
}

/* The state while one sample is coded. */
struct binarizer {
    struct channel_weights *tables;
    size_t rows[ROWS];
    int32_t centre, sign; /* the whole value nearest the prediction, and the rounding's sign */
    uint32_t shift;       /* scales large errors down, and widens the buckets to match */
    int32_t maxval;

    wrapping_lanes *sums; /* of the common weights */
    int32_t *errors;      /* theirs, which wait for the sample's end */

    uint64_t *seen;
    uint32_t seen_below,
        seen_through; /* how many are below what the sample can still be, and not above */
};

KERNEL_BODY uint32_t size_of(const struct errors *errors)
{
    return errors->blend & ~ERROR_SIGN;
}

/* Quantizes a prediction error, scaled down by `bits`. Its sign is taken relative to the
 * binarizer's, which merges mirrored contexts as JPEG-LS does. */
KERNEL_BODY uint32_t signed_error(const struct binarizer *binarizer, const struct errors *errors,
                                  uint32_t bits, uint32_t most)
{
    uint32_t size = bit_length(size_of(errors) >> (bits + binarizer->shift), most);
    uint32_t opposed = -((errors->blend ^ (uint32_t)binarizer->sign) >> 31);

    return most + ((size ^ opposed) - opposed);
}

/* The errors of the last two samples, which for a first channel belong to the pixel before. */
KERNEL_BODY uint32_t channels_context(const struct binarizer *binarizer, const struct blend *blend)
{
    const struct errors *last = blend->errors[0] - 1;
    uint32_t older = size_of(last - 1) >> binarizer->shift;

    if (!USES(CROSS_CHANNEL))
        return 0;
    if (!blend->channel)
        return log_bucket(((size_of(last) >> binarizer->shift) + older) / 2, 15);
    return signed_error(binarizer, last, 2, 7) * 4 +
           (blend->channel > 1 ? bit_length(older / 8, 3) : 0);
}

/* Each predictor's distance from the blend. Samples often equal a plain one exactly. */
KERNEL_BODY lanes offsets_of(const struct binarizer *binarizer, lanes parts)
{
    return 4 + lanes_clamp(binarizer->sign * ((parts >> 4) - binarizer->centre) >>
                               (int32_t)binarizer->shift,
                           -4, 4);
}

KERNEL_BODY size_t brightness_row(const struct binarizer *binarizer, const struct blend *blend)
{
    int32_t north = blend_neighbour(blend, NORTH), corner = blend_neighbour(blend, NORTHWEST);
    int32_t edges = abs(blend_neighbour(blend, WEST) - corner) + abs(north - corner) +
                    abs(north - blend_neighbour(blend, NORTHEAST));
    int32_t brightness = binarizer->maxval == 255
                             ? binarizer->centre >> 4
                             : binarizer->centre * 16 / (binarizer->maxval + 1);

    return ROW_OF(brightness[brightness][log_bucket((uint32_t)edges >> binarizer->shift, 15)]
                            [binarizer->sign > 0]);
}

KERNEL_BODY void select_contexts(struct binarizer *binarizer, struct channel_weights *tables,
                                 const struct blend *blend, int32_t maxval, enum mode mode)
{
    const struct errors *here = blend->errors[0];
    uint32_t noise = USES(ERROR_CONTEXTS) ? blend->noise : 0;
    size_t *rows = binarizer->rows;
    bool quick = mode == MODE_QUICK;

    if (USES(CROSS_CHANNEL) && blend->channel)
        noise += size_of(here - 1) * (uint32_t)MIN(blend->channel, 2) - noise / 4;
    binarizer->tables = tables;
    binarizer->maxval = maxval;
    binarizer->centre = (blend->prediction + 8) >> 4;
    binarizer->sign = blend->prediction >= 16 * binarizer->centre ? 1 : -1;
    binarizer->shift = quick || maxval > 255 ? bit_length(noise >> (quick ? 9 : 10), 12) : 0;
    noise >>= binarizer->shift;

    uint32_t level = log_bucket(noise / 8, 15);
    uint32_t west =
        USES(ERROR_CONTEXTS) ? signed_error(binarizer, here - blend->channels, 3, 5) : 0;
    uint32_t north = USES(ERROR_CONTEXTS) ? signed_error(binarizer, blend->errors[1], 3, 5) : 0;
    int32_t fraction = abs(blend->prediction - 16 * binarizer->centre) >> 1;
    lanes offsets = offsets_of(binarizer, blend->parts);

    rows[NOISE] = ROW_OF(noise[MIN(binarizer->shift, 3)][log_bucket(noise / 4, 23)][fraction]);
    rows[SHAPE] = ROW_OF(shape[offsets[BY_LEFT]][offsets[BY_ABOVE]][offsets[BY_GRADIENT]]);
    rows[BESIDE] = ROW_OF(beside[west][north][level / 2]);
    rows[CHANNELS] = quick && !blend->channel
                         ? brightness_row(binarizer, blend)
                         : ROW_OF(channels[channels_context(binarizer, blend)][level]);
    if (!quick)
        rows[BRIGHTNESS] = brightness_row(binarizer, blend);
}

static uint32_t count_below(const uint64_t *set, int32_t value)
{
    int count = value % 64 ? __builtin_popcountll(set[value / 64] << (64 - value % 64)) : 0;

    for (int32_t i = 0; i < value / 64; i++)
        count += __builtin_popcountll(set[i]);
    return (uint32_t)count;
}

/* Codes whether the sample is more than `edge` from the centre, in the direction of `sign`. */
KERNEL_BODY bool code_is_past(struct binarizer *binarizer, struct ans *ans, enum bin bin,
                              size_t place, int32_t edge, int32_t sign, bool bit, enum mode mode)
{
    struct weight *weights[ROWS + 1];
    bool up = sign > 0, tracked = mode == MODE_PALETTE;
    uint32_t seen = 0;

    if (tracked) {
        seen = count_below(binarizer->seen, binarizer->centre + sign * edge + up);
        uint32_t under = log_bucket(seen - binarizer->seen_below, 15),
                 over = log_bucket(binarizer->seen_through - seen, 15);
        weights[rows_of(mode)] =
            &binarizer->tables->seen[bin][up ? under : over][up ? over : under];
    }
    if (__builtin_expect(place < COMMON_PLACES, 1)) {
        bit = (binarizer->errors[place] =
                   logistic_code(ans, ((uint32_t *)binarizer->sums)[place], weights + rows_of(mode),
                                 tracked, RATE_RESIDUAL, bit)) > 0;
    } else if (mode == MODE_QUICK && place < AFTER_FINE_HALVINGS) {
        weights[0] = &binarizer->tables->rare[binarizer->rows[NOISE]][place - COMMON_PLACES];
        bit = logistic_code_bit(ans, weights, 1, RATE_RESIDUAL, bit);
    } else {
#pragma GCC unroll 5
        for (size_t i = 0; i < rows_of(mode); i++)
            weights[i] = &binarizer->tables->rare[binarizer->rows[i]][place - COMMON_PLACES];
        bit = logistic_code_bit(ans, weights, rows_of(mode) + tracked, RATE_RESIDUAL, bit);
    }
    if (tracked)
        *(bit == up ? &binarizer->seen_below : &binarizer->seen_through) = seen;
    return bit;
}

KERNEL_BODY void sum_vector(struct binarizer *binarizer, size_t vector, enum mode mode)
{
    wrapping_lanes sums = {0};

#pragma GCC unroll 5
    for (size_t i = 0; i < rows_of(mode); i++)
        sums += binarizer->tables->common[vector][binarizer->rows[i]].logits;
    binarizer->sums[vector] = sums;
}

/* How far from the centre a sample can be in that direction. */
KERNEL_BODY int32_t room_of(const struct binarizer *binarizer, int32_t sign)
{
    return (binarizer->maxval & ~(sign >> 1)) - sign * binarizer->centre;
}

/* The sign, then buckets that double in width, then a bisection of the bucket. No decision is coded
 * whose answer the range of the samples implies. */
KERNEL_BODY int32_t binarize(struct binarizer *binarizer, struct ans *ans, int32_t sample,
                             enum mode mode)
{
    int32_t sign = binarizer->sign, width = 1 << binarizer->shift;
    bool side =
        room_of(binarizer, sign) > 0 && code_is_past(binarizer, ans, BIN_SIGN, AT_SIGN, 0, sign,
                                                     sign * (sample - binarizer->centre) > 0, mode);

    sign *= 2 * side - 1;
    int32_t room = room_of(binarizer, sign), distance = sign * (sample - binarizer->centre),
            edge = width - !side;
    size_t bucket = 0;
    while (edge < room && code_is_past(binarizer, ans, BIN_BUCKET,
                                       (size_t)buckets[MIN(bucket, BUCKETS - 1)].past + side, edge,
                                       sign, distance > edge, mode)) {
        width <<= ++bucket > 1;
        edge += width;
        if (bucket == SECOND_VECTOR)
            sum_vector(binarizer, 1, mode);
    }
    for (size_t place = buckets[MIN(bucket, BUCKETS - 1)].halving; width /= 2;
         place = AT_LATER_HALVING) {
        int32_t middle = edge - width;
        bool past = middle < room && code_is_past(binarizer, ans, BIN_BISECT, place, middle, sign,
                                                  distance > middle, mode);

        edge = middle + (width & -(int32_t)past);
    }
    return binarizer->centre + sign * edge;
}

KERNEL_BODY void update_vector(struct binarizer *binarizer, size_t vector,
                               const weight_lanes *errors, enum mode mode)
{
    weight_lanes squares = (weight_lanes)((wrapping_lanes)*errors * (wrapping_lanes)*errors >> 16);

#pragma GCC unroll 5
    for (size_t i = 0; i < rows_of(mode); i++)
        logistic_update_vector(&binarizer->tables->common[vector][binarizer->rows[i]], errors,
                               &squares, RATE_RESIDUAL);
}

/* The common weights are summed before the first decision, and updated after the last. */
KERNEL_BODY int32_t code_sample(struct binarizer *binarizer, struct ans *ans, int32_t sample,
                                enum mode mode)
{
    wrapping_lanes sums[COMMON_VECTORS];
    weight_lanes errors[COMMON_VECTORS] = {0};

    binarizer->sums = sums;
    sum_vector(binarizer, 0, mode);
    binarizer->errors = (int32_t *)errors;
    sample = binarize(binarizer, ans, sample, mode);
    update_vector(binarizer, 0, &errors[0], mode);
    if (binarizer->errors[buckets[SECOND_VECTOR].past] |
        binarizer->errors[buckets[SECOND_VECTOR].past + 1] |
        binarizer->errors[buckets[SECOND_VECTOR].halving])
        update_vector(binarizer, 1, &errors[1], mode);
    return sample;
}

/* An excluded pixel that differs only in the last channel rules its value out. */
KERNEL_BODY void load_palette(struct binarizer *binarizer, const uint64_t *seen,
                              const union pixel *pixel, size_t channel, bool last,
                              const struct excluded *excluded)
{
    memcpy(binarizer->seen, seen, 256 / 8);
    for (size_t i = 0; last && i < excluded->count; i++) {
        const uint16_t *samples = excluded->pixels[i].samples;

        if (memcmp(samples, pixel->samples, channel * sizeof *samples) == 0)
            binarizer->seen[samples[channel] / 64] &= ~((uint64_t)1 << samples[channel] % 64);
    }
    binarizer->seen_below = 0;
    binarizer->seen_through = count_below(binarizer->seen, 256);
}

/* `excluded` is NULL in a model without candidates. */
KERNEL_BODY void code_pixel(struct residual_model *residuals, struct ans *ans, struct rows *rows,
                            size_t x, const struct excluded *excluded, enum mode mode)
{
    union pixel *pixel = &rows->pixels[0][x];
    size_t channels = rows->shape.channels;
    int32_t maxval = (int32_t)rows->shape.maxval;
    uint64_t before = 0;
    struct blend blend;

    if (!excluded)
        ans->column = x;
    blend_start(&blend, rows, x);
    for (size_t channel = 0; channel < channels; channel++) {
        int32_t sample = pixel->samples[channel];
        uint64_t palette[256 / 64];
        struct binarizer binarizer;

        if (mode == MODE_QUICK)
            blend_predict_quickly(&blend, &residuals->linears[channel]);
        else
            blend_predict(&blend, &residuals->linears[channel]);
        select_contexts(&binarizer, &residuals->channels[channel], &blend, maxval, mode);
        if (USES(PALETTE) && excluded && maxval <= 255) {
            uint64_t *seen = residuals->seen[before >> (64 - SEEN_BITS)];

            binarizer.seen = palette;
            load_palette(&binarizer, seen, pixel, channel, channel + 1 == channels, excluded);
            sample = code_sample(&binarizer, ans, sample, MODE_PALETTE);
            seen[sample / 64] |= (uint64_t)1 << sample % 64;
            before = hash_add(before, (uint64_t)sample);
        } else {
            sample = code_sample(&binarizer, ans, sample, mode);
        }
        pixel->samples[channel] = (uint16_t)sample;
        blend_update(&blend, &residuals->linears[channel], sample, mode == MODE_QUICK);
    }
}

KERNEL_BODY void code_row(struct residual_model *residuals, struct ans *ans, struct rows *rows,
                          bool quick)
{
    for (size_t x = 0; quick && x < rows->shape.width; x++)
        code_pixel(residuals, ans, rows, x, NULL, MODE_QUICK);
    for (size_t x = 0; !quick && x < rows->shape.width; x++)
        code_pixel(residuals, ans, rows, x, NULL, MODE_FULL);
}

FOR_AVX2 static void code_row_avx2(struct residual_model *residuals, struct ans *ans,
                                   struct rows *rows, bool quick)
{
    code_row(residuals, ans, rows, quick);
}

void residual_code_row(struct residual_model *residuals, struct ans *ans, struct rows *rows,
                       bool quick)
{
    if (machine_has_avx2())
        code_row_avx2(residuals, ans, rows, quick);
    else
        code_row(residuals, ans, rows, quick);
}

FOR_AVX2 static void code_pixel_avx2(struct residual_model *residuals, struct ans *ans,
                                     struct rows *rows, size_t x, const struct excluded *excluded)
{
    code_pixel(residuals, ans, rows, x, excluded, MODE_FULL);
}

void residual_code_pixel(struct residual_model *residuals, struct ans *ans, struct rows *rows,
                         size_t x, const struct excluded *excluded)
{
    rows->has_errors[0] = true;
    if (machine_has_avx2())
        code_pixel_avx2(residuals, ans, rows, x, excluded);
    else
        code_pixel(residuals, ans, rows, x, excluded, MODE_FULL);
}
