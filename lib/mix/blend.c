#include "mix/blend.h"

#include <stdlib.h>

#include "mix/ablation.h"
#include "mix/logistic.h"

/* The taps are a channel's twelve neighbours, and the first six of two other channels. Once a
 * channel is known, the pixel's own value takes the place of its sixth. */
enum { CROSS_TAPS = 6 };

static const struct {
    int across, up;
} neighbours[NEIGHBOURS] = {{-1, 0}, {0, 1},  {-1, 1}, {1, 1}, {-2, 0}, {0, 2},
                            {1, 2},  {-2, 1}, {-1, 2}, {2, 1}, {2, 2},  {-2, 2}};

static const uint8_t others[MOST_CHANNELS][2] = {{1, 2}, {0, 2}, {0, 1}, {0, 1}};

static bool is_difference(const struct blend *blend, int32_t channel)
{
    return USES(SUBTRACT_GREEN) && blend->channels >= 3 && (channel == 1 || channel == 2);
}

void blend_start(struct blend *blend, const struct rows *rows, size_t x)
{
    blend->channel = 0;
    blend->channels = (int32_t)rows->shape.channels;
    blend->highest = 16 * (int32_t)rows->shape.maxval;
    for (size_t row = 0; row < KEPT_ROWS; row++)
        blend->errors[row] = rows->errors[row] + x * rows->shape.channels;
    for (int32_t channel = 0; channel < MAX(blend->channels, 3); channel++) {
        int32_t *around = blend->around[channel], mask = -is_difference(blend, channel);

#pragma GCC unroll 12
        for (size_t i = 0; i < NEIGHBOURS; i++) {
            const union pixel *pixel = rows->pixels[neighbours[i].up] + x + neighbours[i].across;

            around[i] = pixel->samples[channel] - (pixel->samples[0] & mask);
        }
        int32_t base = blend->bases[channel] = (around[WEST] + around[NORTH]) >> 1;
#pragma omp simd
        for (size_t i = 0; i < NEIGHBOURS; i++)
            around[i] -= base;
    }
}

static int32_t base_of(const struct blend *blend)
{
    return blend->bases[blend->channel] + (is_difference(blend, blend->channel) ? blend->green : 0);
}

static void predict_parts(struct blend *blend, const struct least_squares *linear)
{
    const int32_t *around = blend->around[blend->channel];
    int32_t *parts = blend->parts, base = 16 * base_of(blend);

    memcpy(blend->taps, around, sizeof *blend->around);
    for (size_t i = 0; i < 2; i++)
        memcpy(blend->taps + NEIGHBOURS + i * CROSS_TAPS,
               blend->around[USES(CROSS_CHANNEL) ? others[blend->channel][i] : blend->channel],
               CROSS_TAPS * sizeof *around);
    parts[BY_LINEAR] = USES(LEAST_SQUARES) ? least_squares_predict(linear, blend->taps) : 0;
    parts[BY_LEFT] = 16 * around[WEST];
    parts[BY_ABOVE] = 16 * around[NORTH];
    parts[BY_GRADIENT] = 16 * (around[WEST] + around[NORTH] - around[NORTHWEST]);
    for (size_t i = 0; i < BLENDED; i++)
        parts[i] = clamp(base + parts[i], 0, blend->highest);
}

/* Weighted sums of the nearest errors, each about eight times their mean. */
static void weigh_errors(struct blend *blend, uint32_t local_error[BLENDED])
{
    static const uint32_t weights[] = {4, 4, 2, 2, 1, 1, 0, 1, 0, 1};
    const struct errors *before = blend->errors[0] - 1;
    uint32_t noise = 0;

#pragma GCC unroll 10
    for (size_t n = 0; n < LENGTH(weights); n++) {
        const struct errors *errors =
            blend->errors[neighbours[n].up] + (ptrdiff_t)neighbours[n].across * blend->channels;

        for (size_t i = 0; i < BLENDED; i++)
            local_error[i] += weights[n] * errors->parts[i];
        noise += weights[n] * (uint32_t)abs(errors->blend);
    }
    for (size_t i = 0; i < BLENDED; i++)
        local_error[i] = local_error[i] / 2 + (blend->channel ? 2 : 0) * before->parts[i] + 24;
    blend->noise = noise / 2;
    blend->linear_noise = local_error[BY_LINEAR] / 8;
}

void blend_predict(struct blend *blend, const struct least_squares *linear)
{
    uint32_t local_error[BLENDED] = {0}, least = UINT32_MAX, total = 0;
    size_t count = USES(PREDICTOR_BLEND) ? BLENDED : 1;
    uint64_t sum = 0;

    predict_parts(blend, linear);
    weigh_errors(blend, local_error);

    /* The linear predictor is right more often than its errors suggest. */
    local_error[BY_LINEAR] -= local_error[BY_LINEAR] * 3 / 8;
    for (size_t i = 0; i < count; i++)
        least = MIN(least, local_error[i]);
    for (size_t i = 0; i < count; i++) {
        uint32_t weight = 64 * least / local_error[i];

        total += weight * weight;
        sum += (uint64_t)weight * weight * (uint32_t)blend->parts[i];
    }
    blend->prediction = (int32_t)((sum + total / 2) / total);
}

void blend_update(struct blend *blend, struct least_squares *linear, int32_t sample)
{
    struct errors *errors = blend->errors[0];
    int32_t target = sample - base_of(blend);

    for (size_t i = 0; i < BLENDED; i++)
        errors->parts[i] = (uint32_t)abs(16 * sample - blend->parts[i]);
    errors->blend = 16 * sample - blend->prediction;
    least_squares_update(linear, blend->taps, target, blend->linear_noise);
    blend->around[blend->channel][CROSS_TAPS - 1] = target;
    if (!blend->channel++)
        blend->green = sample;
    for (size_t row = 0; row < KEPT_ROWS; row++)
        blend->errors[row]++;
}
