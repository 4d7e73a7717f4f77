/* Whole images through a colour transform and a predictor, two rows at a time. */
#ifndef MEDPRED_RESIDUALS_H
#define MEDPRED_RESIDUALS_H

#include "image/color.h"
#include "image/predict.h"

/* Writes the residual image, or with `undo` the original of one. */
bool residuals_write(struct image *image, enum predictor predictor, enum color color, bool undo,
                     struct image_output output);

struct residual_stats {
    uint64_t samples, zeros;
    double entropy;  /* bits per sample */
    double mean_abs; /* distance from 0, the shorter way round the modulus */
};

/* Fills stats[i][channel] for each of the predictors, in one pass. */
bool residuals_measure(struct image *image, const enum predictor *predictors, size_t count,
                       enum color color, struct residual_stats stats[][MOST_CHANNELS]);

#endif
