/* Backward-adaptive linear prediction, by weighted least squares with exponential forgetting. */
#ifndef MIX_LEAST_SQUARES_H
#define MIX_LEAST_SQUARES_H

#include "mix/lanes.h"

/* The taps are a channel's twelve neighbours, and the first six of two other channels. */
enum { NEIGHBOURS = 12, CROSS_TAPS = 6, TAPS = 24, BATCH = 32 };

/* Zero-initialize; it then predicts 0. */
struct least_squares {
    lanes spread[NEIGHBOURS];              /* the weights again, by neighbour and channel */
    int32_t weights[TAPS];                 /* in 4096ths */
    int32_t products[TAPS + 1][TAPS];      /* covariances; the last row is with the target */
    int16_t batch[BATCH / 2][TAPS + 1][2]; /* pairs of samples: each tap, and then the target */
    uint32_t offered, filled;
};

/* In sixteenths. `around` has a lane for each channel. */
KERNEL_BODY int32_t least_squares_predict(const struct least_squares *linear,
                                          const lanes around[NEIGHBOURS])
{
    unsigned_lanes sums = {0};

#pragma GCC unroll 12
    for (size_t i = 0; i < NEIGHBOURS; i++)
        sums += (unsigned_lanes)linear->spread[i] * (unsigned_lanes)around[i];
    return (int32_t)(sums[0] + sums[1] + sums[2] + sums[3]) >> 8;
}

/* Whether the next sample is one to learn from. */
KERNEL_BODY bool least_squares_is_due(struct least_squares *linear, uint32_t stride)
{
    linear->offered = linear->offered + 1 < stride ? linear->offered + 1 : 0;
    return !linear->offered;
}

/* `noise` is how far off predictions have been nearby, in sixteenths. Noisy samples count less. */
void least_squares_learn(struct least_squares *linear, const lanes around[NEIGHBOURS],
                         size_t channel, int32_t target, uint32_t noise);

#endif
