/* Whole images through a colour transform and a predictor, two rows at a time. */
#ifndef IMAGE_RESIDUALS_H
#define IMAGE_RESIDUALS_H

#include "image/color.h"
#include "image/predict.h"

/* A sliding pair of rows, and a third for results. */
struct scan {
    struct image *image;
    uint16_t *above; /* NULL at the first row */
    uint16_t *row, *result;
    uint16_t *memory;
};

/* Needs scan_close whether it succeeds or not. */
bool scan_open(struct scan *scan, struct image *image);
bool scan_next_row(struct scan *scan);
void scan_close(struct scan *scan);

/* Writes the residual image to standard output, or with `undo` the original of one. */
bool residuals_write(struct image *image, enum predictor predictor, enum color color, bool undo,
                     enum image_layout layout);

struct residual_stats {
    uint64_t samples, zeros;
    double entropy;  /* bits a sample */
    double mean_abs; /* distance from 0, the shorter way round the modulus */
};

/* Fills stats[i][channel] for each of the predictors, in one pass. */
bool residuals_measure(struct image *image, const enum predictor *predictors, size_t count,
                       enum color color, struct residual_stats stats[][MOST_CHANNELS]);

#endif
