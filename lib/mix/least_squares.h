/* Backward-adaptive linear prediction, by weighted least squares with exponential forgetting. */
#ifndef MIX_LEAST_SQUARES_H
#define MIX_LEAST_SQUARES_H

#include <stdint.h>

enum { TAPS = 24, BATCH = 32 };

/* Zero-initialize; it then predicts 0. */
struct least_squares {
    int32_t weights[TAPS];            /* in 4096ths */
    int32_t products[TAPS + 1][TAPS]; /* covariances; the last row is with the target */
    int16_t batch[TAPS + 1][BATCH];
    uint32_t offered, filled;
};

/* In sixteenths. */
int32_t least_squares_predict(const struct least_squares *linear, const int32_t taps[TAPS]);

/* `noise` is how far off predictions have been nearby, in sixteenths. Noisy samples count less. */
void least_squares_update(struct least_squares *linear, const int32_t taps[TAPS], int32_t target,
                          uint32_t noise);

#endif
