/* The prediction of a sample: four predictors, weighted by how well each has done nearby. */
#ifndef MIX_BLEND_H
#define MIX_BLEND_H

#include "mix/canvas.h"
#include "mix/linear.h"

/* The neighbours, nearest first. */
enum { WEST, NORTH, NORTHWEST, NORTHEAST, NEIGHBOURS = 12 };

/* One pixel's way through its channels. Red and blue stand here as their differences from green. */
struct blend {
    int32_t bases[MOST_CHANNELS];              /* the mean of west and north */
    int32_t around[MOST_CHANNELS][NEIGHBOURS]; /* less the base */
    struct errors *errors[CANVAS_ROWS];        /* the next channel's, at this column */
    int32_t channel, channels, highest, green;

    /* Of the next channel. Predictions are in sixteenths, and of the sample itself. */
    int32_t taps[TAPS], parts[BLENDED], prediction;
    uint32_t noise, linear_noise;
};

void blend_start(struct blend *blend, const struct canvas *canvas, size_t x);

/* Each channel in turn is predicted and then learned. */
void blend_predict(struct blend *blend, const struct linear *linear);
void blend_learn(struct blend *blend, struct linear *linear, int32_t sample);

#endif
