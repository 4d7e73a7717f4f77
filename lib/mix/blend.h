/* The prediction of a sample: a blend of a least-squares predictor and the left, above and gradient
 * predictors, each weighted by the inverse square of its local error. */
#ifndef MIX_BLEND_H
#define MIX_BLEND_H

#include <stdlib.h>

#include "mix/ablation.h"
#include "mix/least_squares.h"
#include "mix/logistic.h"
#include "mix/rows.h"

/* The neighbours, nearest first. */
enum { WEST, NORTH, NORTHWEST, NORTHEAST };

static const struct {
    int across, up;
} neighbours[NEIGHBOURS] = {{-1, 0}, {0, 1},  {-1, 1}, {1, 1}, {-2, 0}, {0, 2},
                            {1, 2},  {-2, 1}, {-1, 2}, {2, 1}, {2, 2},  {-2, 2}};

/* The state while one pixel is coded. Red and blue are held as differences from green. */
struct blend {
    /* A lane for each channel. Once one is known, the pixel's own value takes the place of its
     * sixth neighbour. */
    lanes differences;        /* a mask */
    lanes bases;              /* the mean of west and north */
    lanes around[NEIGHBOURS]; /* less the base */

    struct errors *errors[KEPT_ROWS]; /* the next channel's, at this column */
    int32_t channel, channels, highest, green;

    /* Of the next channel. Predictions are in sixteenths, and of the sample itself. */
    lanes parts; /* a lane for each predictor */
    int32_t base, median, prediction;
    uint32_t noise, linear_noise; /* the local error of the blend, and of least squares */
};

KERNEL_BODY void blend_start(struct blend *blend, const struct rows *rows, size_t x)
{
    blend->channel = blend->green = 0;
    blend->channels = (int32_t)rows->shape.channels;
    blend->highest = 16 * (int32_t)rows->shape.maxval;
    blend->differences =
        (lanes){0, -1, -1, 0} & -(int32_t)(USES(SUBTRACT_GREEN) && blend->channels >= 3);
#pragma GCC unroll 3
    for (size_t row = 0; row < KEPT_ROWS; row++)
        blend->errors[row] = rows->errors[row] + x * rows->shape.channels;
#pragma GCC unroll 12
    for (size_t i = 0; i < NEIGHBOURS; i++) {
        lanes pixel =
            lanes_widen((rows->pixels[neighbours[i].up] + x + neighbours[i].across)->samples);

        blend->around[i] = pixel - (pixel[0] & blend->differences);
    }
    blend->bases = (blend->around[WEST] + blend->around[NORTH]) >> 1;
#pragma GCC unroll 12
    for (size_t i = 0; i < NEIGHBOURS; i++)
        blend->around[i] -= blend->bases;
}

KERNEL_BODY int32_t blend_neighbour(const struct blend *blend, size_t neighbour)
{
    return blend->around[neighbour][blend->channel];
}

KERNEL_BODY void predict_parts(struct blend *blend, const struct least_squares *linear)
{
    int32_t west = blend_neighbour(blend, WEST), north = blend_neighbour(blend, NORTH);
    lanes parts = {USES(LEAST_SQUARES) ? least_squares_predict(linear, blend->around) : 0,
                   16 * west, 16 * north, 16 * (west + north - blend_neighbour(blend, NORTHWEST))};

    blend->base =
        blend->bases[blend->channel] + (blend->differences[blend->channel] & blend->green);
    blend->parts = lanes_clamp(parts + 16 * blend->base, 0, blend->highest);
}

/* Weighted sums of the nearest errors, each about eight times their mean. The signs only ever add
 * up in the top bit. */
KERNEL_BODY lanes weigh_errors(struct blend *blend, bool quick)
{
    static const int32_t weights[] = {4, 4, 2, 2, 1, 1, 0, 1, 0, 1};
    lanes local_error = {0};
    uint32_t noise = 0;

#pragma GCC unroll 10
    for (size_t n = 0; n < LENGTH(weights); n++) {
        const struct errors *errors =
            blend->errors[neighbours[n].up] + (ptrdiff_t)neighbours[n].across * blend->channels;

        local_error += weights[n] * lanes_load(errors->parts);
        noise += (uint32_t)weights[n] * errors->blend;
    }
    noise = quick ? (uint32_t)local_error[2] : noise & ~ERROR_SIGN;
    local_error = (local_error >> 1) +
                  (2 * lanes_load(blend->errors[0][-1].parts) & -(int32_t)(blend->channel > 0)) +
                  24;
    blend->noise = noise / 2;
    blend->linear_noise = (uint32_t)local_error[BY_LINEAR] / 8;
    return local_error;
}

/* Each channel in turn is predicted and then updated with its sample. */
KERNEL_BODY void blend_predict(struct blend *blend, const struct least_squares *linear)
{
    size_t count = USES(PREDICTOR_BLEND) ? BLENDED : 1;
    lanes local_error = weigh_errors(blend, false);
    uint32_t least = UINT32_MAX, total = 0;
    uint64_t sum = 0;

    predict_parts(blend, linear);

    /* The linear predictor is right more often than its errors suggest. */
    local_error -= local_error * 3 >> 3 & (lanes){-1, 0, 0, 0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        least = MIN(least, (uint32_t)local_error[i]);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t weight = 64 * least / (uint32_t)local_error[i];

        total += weight * weight;
        sum += (uint64_t)(weight * weight) * (uint32_t)blend->parts[i];
    }
    blend->prediction = (int32_t)((sum + total / 2) / total);
}

/* The quick variant blends only least squares and MED. The lanes of the errors then hold those two,
 * and the blend. */
KERNEL_BODY void blend_predict_quickly(struct blend *blend, const struct least_squares *linear)
{
    lanes local_error = weigh_errors(blend, true);
    uint64_t own = (uint32_t)local_error[0] * 3 / 4, other = (uint32_t)local_error[1];
    int32_t share = (int32_t)(256 * own * own / (own * own + other * other));

    predict_parts(blend, linear);
    int32_t west = blend->parts[BY_LEFT], north = blend->parts[BY_ABOVE];
    blend->median = MAX(MIN(west, north), MIN(MAX(west, north), blend->parts[BY_GRADIENT]));
    blend->prediction =
        blend->parts[BY_LINEAR] + ((blend->median - blend->parts[BY_LINEAR]) * share >> 8);
}

/* Learning from every third sample loses about 0.3% and saves most of the time. */
KERNEL_BODY void blend_update(struct blend *blend, struct least_squares *linear, int32_t sample,
                              bool quick)
{
    struct errors *errors = blend->errors[0];
    int32_t target = sample - blend->base, error = 16 * sample - blend->prediction;
    lanes parts =
        16 * sample -
        (quick ? (lanes){blend->parts[BY_LINEAR], blend->median, blend->prediction} : blend->parts);
    lanes *own = &blend->around[CROSS_TAPS - 1];

    parts = lanes_select(parts < 0, -parts, parts);
    memcpy(errors->parts, &parts, sizeof parts);
    errors->blend = (uint32_t)abs(error) | ((uint32_t)error & ERROR_SIGN);
    if (least_squares_is_due(linear, quick ? 7 : 3))
        least_squares_learn(linear, blend->around, (size_t)blend->channel, target,
                            blend->linear_noise);
    *own = lanes_select((lanes){0, 1, 2, 3} == blend->channel, (lanes){0} + target, *own);
    blend->green = blend->channel++ ? blend->green : sample;
#pragma GCC unroll 3
    for (size_t row = 0; row < KEPT_ROWS; row++)
        blend->errors[row]++;
}

#endif
