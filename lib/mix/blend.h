/* The prediction of a sample: a blend of a least-squares predictor and the left, above and gradient
 * predictors, each weighted by the inverse square of its local error. */
#ifndef MIX_BLEND_H
#define MIX_BLEND_H

#include "mix/least_squares.h"
#include "mix/rows.h"

/* The neighbours, nearest first. */
enum { WEST, NORTH, NORTHWEST, NORTHEAST, NEIGHBOURS = 12 };

/* The state while one pixel is coded. Red and blue are held as differences from green. */
struct blend {
    int32_t bases[MOST_CHANNELS];              /* the mean of west and north */
    int32_t around[MOST_CHANNELS][NEIGHBOURS]; /* less the base */
    struct errors *errors[KEPT_ROWS];          /* the next channel's, at this column */
    int32_t channel, channels, highest, green;

    /* Of the next channel. Predictions are in sixteenths, and of the sample itself. */
    int32_t taps[TAPS], parts[BLENDED], prediction;
    uint32_t noise, linear_noise; /* the local error of the blend, and of least squares */
};

void blend_start(struct blend *blend, const struct rows *rows, size_t x);

/* Each channel in turn is predicted and then updated with its sample. */
void blend_predict(struct blend *blend, const struct least_squares *linear);
void blend_update(struct blend *blend, struct least_squares *linear, int32_t sample);

#endif
