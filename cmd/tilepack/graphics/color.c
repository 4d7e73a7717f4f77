/* A colour that no candidate had. Its green comes first, and then either an earlier colour with
 * that green, as the few colours of text and pixel art mostly are, or residuals from MED. */
#include <stdlib.h>

#include "model.h"

enum { SMOOTH_FROM = 7 }; /* new colours among the last eight escapes */

/* One channel of the three nearest pixels. */
struct corner {
    int32_t w, n, nw;
};

static inline struct corner corner_of(const uint32_t *pixel, size_t stride, size_t channel)
{
    return (struct corner){.w = color_channel(pixel[-1], channel),
                           .n = color_channel(*(pixel - stride), channel),
                           .nw = color_channel(*(pixel - stride - 1), channel)};
}

static inline int32_t median(struct corner at)
{
    return clamp(at.w + at.n - at.nw, MIN(at.w, at.n), MAX(at.w, at.n));
}

static inline size_t size_of(int32_t value)
{
    return bit_length((uint32_t)abs(value), 7);
}

static inline size_t activity_of(struct corner at)
{
    return size_of(abs(at.w - at.nw) + abs(at.n - at.nw));
}

static inline size_t sign_of(int32_t value)
{
    return (size_t)(value > 0) + (value >= 0);
}

KERNEL_BODY bool code_bit(struct ans *ans, struct weight *rows[2], size_t place, bool bit)
{
    struct weight *weights[] = {rows[0] + place, rows[1] + place};

    return logistic_code_bit(ans, weights, LENGTH(weights), RATE_RESIDUAL, bit);
}

/* Whether it is zero, its sign, the length of its magnitude, and the bits of that. */
static int32_t code_residual(struct graphics *model, size_t channel, struct corner at,
                             int32_t last_miss, int32_t residual)
{
    enum { ZERO, NEGATIVE, LONGER, MOST_LENGTH = 7, TOP_BIT = LONGER + 2 * MOST_LENGTH };
    struct weight *rows[] = {
        model->colors.by_size[channel][activity_of(at)][size_of(last_miss)],
        model->colors.by_signs[channel][sign_of(at.w - at.nw) + 3 * sign_of(at.n - at.nw) +
                                        9 * sign_of(last_miss)],
    };
    struct ans *ans = &model->ans;
    uint32_t magnitude = (uint32_t)abs(residual), length = 0, result = 1;

    if (code_bit(ans, rows, ZERO, !residual))
        return 0;
    bool negative = code_bit(ans, rows, NEGATIVE, residual < 0);
    while (length < MOST_LENGTH &&
           code_bit(ans, rows, LONGER + 2 * length + negative, magnitude >> length > 1))
        length++;
    for (uint32_t place = length; place--;) {
        bool bit = magnitude >> place & 1;

        result = 2 * result + (result == 1 ? code_bit(ans, rows, TOP_BIT + length, bit)
                                           : ans_code_bit(ans, ANS_ONE / 2, bit));
    }
    return negative ? -(int32_t)result : (int32_t)result;
}

/* Bit by bit from the top, which learns both the values in use and how near the guess they lie. */
static int32_t code_green(struct graphics *model, const uint32_t *pixel, struct corner at)
{
    struct color_model *colors = &model->colors;
    uint32_t node = 1, west = color_hash(0, pixel[-1]) >> (32 - TREE_BITS);
    int32_t guess = median(at);
    size_t activity = activity_of(at);

    for (size_t place = 8; place--;) {
        int32_t past = guess + 256 - (int32_t)((2 * node + 1) << place);
        size_t distance = 2 * size_of(past ^ past >> 31) + (past < 0);
        struct weight *weights[] = {&colors->tree[node], &colors->tree_by_west[west ^ node],
                                    &colors->tree_by_guess[place][distance][activity]};

        node = 2 * node + logistic_code_bit(&model->ans, weights, LENGTH(weights), RATE_RESIDUAL,
                                            *pixel >> place & 1);
    }
    return (int32_t)(node & UINT8_MAX);
}

/* How far apart two colours are in red and blue, each less green. */
static inline size_t hue_distance(uint32_t a, uint32_t b)
{
    int32_t green = color_channel(a, 0) - color_channel(b, 0);

    return size_of(abs(color_channel(a, 1) - color_channel(b, 1) - green) +
                   abs(color_channel(a, 2) - color_channel(b, 2) - green));
}

static inline bool is_among(const uint32_t rejected[CANDIDATES], uint32_t color)
{
    bool found = false;

#pragma GCC unroll 8
    for (size_t i = 0; i < CANDIDATES; i++)
        found |= rejected[i] == color;
    return found;
}

/* Returns which of the two earlier colours with this green the pixel has, or 2. */
static size_t try_known(struct graphics *model, const uint32_t *pixel, int32_t green,
                        size_t activity, const uint32_t rejected[CANDIDATES])
{
    struct color_model *colors = &model->colors;
    size_t which = 0;

    for (; which < 2; which++) {
        uint32_t color = colors->by_green[green][which];

        if (color_channel(color, 0) != green || is_among(rejected, color))
            continue;
        struct weight *weights[] = {
            &colors->known[which][activity][colors->new_colors & 15],
            &colors->known_by_hue[which][hue_distance(color, pixel[-1])]
                                 [hue_distance(color, *(pixel - model->stride))],
        };
        if (logistic_code_bit(&model->ans, weights, LENGTH(weights), RATE_CANDIDATE,
                              *pixel == color))
            break;
    }
    return which;
}

/* Red and blue are predicted as differences from green. */
static uint32_t code_others(struct graphics *model, const uint32_t *pixel, int32_t green,
                            struct corner greens)
{
    int32_t miss = green - median(greens);
    uint32_t color = (uint32_t)green;

    for (size_t channel = 1; channel < model->channels; channel++) {
        struct corner at = corner_of(pixel, model->stride, channel);
        bool subtracts = band_subtracts_green(channel, model->channels);

        if (subtracts)
            at = (struct corner){at.w - greens.w, at.n - greens.n, at.nw - greens.nw};
        int32_t guess = clamp(median(at) + subtracts * green, 0, UINT8_MAX);
        miss = code_residual(model, channel, at, miss,
                             (int8_t)(color_channel(*pixel, channel) - guess));
        color |= (uint32_t)((guess + miss) & UINT8_MAX) << 8 * channel;
    }
    return color;
}

uint32_t graphics_code_color(struct graphics *model, const uint32_t *pixel,
                             const uint32_t rejected[CANDIDATES])
{
    struct color_model *colors = &model->colors;
    struct corner at = corner_of(pixel, model->stride, 0);
    int32_t green = median(at);

    if (__builtin_popcount(colors->new_colors & UINT8_MAX) >= SMOOTH_FROM)
        green =
            (green + code_residual(model, 0, at, 0, (int8_t)(color_channel(*pixel, 0) - green))) &
            UINT8_MAX;
    else
        green = code_green(model, pixel, at);
    if (model->channels == 1)
        return (uint32_t)green;
    uint32_t *known = colors->by_green[green];
    size_t which = try_known(model, pixel, green, activity_of(at), rejected);
    uint32_t color = which < 2 ? known[which] : code_others(model, pixel, green, at);

    colors->new_colors = 2 * colors->new_colors + (which == 2);
    if (which)
        known[1] = known[0];
    return known[0] = color;
}
