/* Prediction from the neighbours to the left, above, and above left. All arithmetic is modulo
 * maxval + 1, so a residual image has the shape of its original. */
#ifndef IMAGE_PREDICT_H
#define IMAGE_PREDICT_H

#include "image/image.h"

#define PREDICTOR_NAMES "med|none|left|up|avg|paeth|grad"

enum predictor {
    PREDICT_MED,
    PREDICT_NONE,
    PREDICT_LEFT,
    PREDICT_UP,
    PREDICT_AVG,
    PREDICT_PAETH,
    PREDICT_GRAD,
    PREDICTORS
};

/* `above` is the previous row of samples, or NULL for the first. */
void predict_row(enum predictor predictor, const struct shape *shape, const uint16_t *above,
                 const uint16_t *row, uint16_t *residuals);

/* Turns the residuals of pixels `from` up to `to` back into samples, in place. Those to their left
 * must be samples already. */
void predict_undo(enum predictor predictor, const struct shape *shape, const uint16_t *above,
                  uint16_t *row, size_t from, size_t to);

#endif
