/* A linear predictor whose weights follow the image, by weighted least squares. */
#ifndef MIX_LINEAR_H
#define MIX_LINEAR_H

#include <stdint.h>

enum { TAPS = 24, BATCH = 32 };

/* Zeroed, it predicts 0. */
struct linear {
    int32_t weights[TAPS];            /* in 4096ths */
    int32_t products[TAPS + 1][TAPS]; /* of each two taps; the last row is with the target */
    int16_t batch[TAPS + 1][BATCH];
    uint32_t offered, filled;
};

/* In sixteenths. */
int32_t linear_predict(const struct linear *linear, const int32_t taps[TAPS]);

/* `noise` is how far off predictions have been nearby, in sixteenths. Noisy samples count less. */
void linear_learn(struct linear *linear, const int32_t taps[TAPS], int32_t target, uint32_t noise);

#endif
