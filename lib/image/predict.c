#include "image/predict.h"

#include <string.h>

#include "base/error.h"
#include "base/machine.h"

/* Everything is kept within 16 bits and free of branches, so that a vector holds as many samples
 * as it can. A modulus of 65536 is then 0, which is just what wrapping needs. */

KERNEL_BODY uint16_t difference(uint16_t a, uint16_t b, uint16_t modulus)
{
    return (uint16_t)(a - b + (a < b ? modulus : 0));
}

KERNEL_BODY uint16_t sum(uint16_t a, uint16_t b, uint16_t modulus)
{
    return difference(a, (uint16_t)(modulus - b), modulus);
}

KERNEL_BODY uint16_t lesser(uint16_t a, uint16_t b)
{
    return a < b ? a : b;
}

KERNEL_BODY uint16_t greater(uint16_t a, uint16_t b)
{
    return a < b ? b : a;
}

/* The median of a, b and a + b - c is the reflection of c, clamped between a and b. */
KERNEL_BODY uint16_t median(uint16_t a, uint16_t b, uint16_t c)
{
    return (uint16_t)(a + b - lesser(greater(c, lesser(a, b)), greater(a, b)));
}

KERNEL_BODY uint16_t paeth(uint16_t a, uint16_t b, uint16_t c)
{
    int from_a = b > c ? b - c : c - b, from_b = a > c ? a - c : c - a;
    int from_c = a + b > 2 * c ? a + b - 2 * c : 2 * c - a - b;
    uint16_t other = from_b <= from_c ? b : c;

    return from_a <= MIN(from_b, from_c) ? a : other;
}

/* a + b - c, clamped to the range of a sample. */
KERNEL_BODY uint16_t gradient(uint16_t a, uint16_t b, uint16_t c, uint16_t maxval)
{
    uint16_t up = (uint16_t)(greater(b, c) - c), down = (uint16_t)(greater(b, c) - b);

    return (uint16_t)(a + lesser(up, (uint16_t)(maxval - a)) - lesser(down, a));
}

KERNEL_BODY uint16_t prediction(enum predictor predictor, uint16_t a, uint16_t b, uint16_t c,
                                uint16_t maxval)
{
    switch (predictor) {
    case PREDICT_MED:
        return median(a, b, c);
    case PREDICT_UP:
        return b;
    case PREDICT_AVG:
        return (uint16_t)((a & b) + ((a ^ b) >> 1));
    case PREDICT_PAETH:
        return paeth(a, b, c);
    case PREDICT_GRAD:
        return gradient(a, b, c, maxval);
    default:
        return a;
    }
}

/* Samples `from` up to `to` of a row, none of them in the first column. */
struct stretch {
    const uint16_t *above, *row;
    uint16_t *result;
    size_t from, to, step;
    uint16_t maxval;
};

KERNEL_BODY void subtract(struct stretch stretch, enum predictor predictor)
{
    const uint16_t *above = stretch.above, *row = stretch.row;
    uint16_t *residuals = stretch.result, maxval = stretch.maxval;
    size_t step = stretch.step;

#pragma omp simd
    for (size_t i = stretch.from; i < stretch.to; i++)
        residuals[i] = difference(
            row[i], prediction(predictor, row[i - step], above[i], above[i - step], maxval),
            (uint16_t)(maxval + 1));
}

/* Each sample needs the one to its left, so only the channels can overlap. */
KERNEL_BODY void add(struct stretch stretch, enum predictor predictor)
{
    const uint16_t *above = stretch.above;
    uint16_t *row = stretch.result, maxval = stretch.maxval;
    size_t step = stretch.step;

    for (size_t i = stretch.from; i < stretch.to; i++)
        row[i] =
            sum(row[i], prediction(predictor, row[i - step], above[i], above[i - step], maxval),
                (uint16_t)(maxval + 1));
}

KERNEL_BODY void apply_one(struct stretch stretch, enum predictor predictor, bool undo)
{
    if (undo)
        add(stretch, predictor);
    else
        subtract(stretch, predictor);
}

/* Gives each predictor a loop of its own. */
KERNEL_BODY void apply(struct stretch stretch, enum predictor predictor, bool undo)
{
    if (predictor == PREDICT_MED)
        apply_one(stretch, PREDICT_MED, undo);
    else if (predictor == PREDICT_UP)
        apply_one(stretch, PREDICT_UP, undo);
    else if (predictor == PREDICT_AVG)
        apply_one(stretch, PREDICT_AVG, undo);
    else if (predictor == PREDICT_PAETH)
        apply_one(stretch, PREDICT_PAETH, undo);
    else if (predictor == PREDICT_GRAD)
        apply_one(stretch, PREDICT_GRAD, undo);
    else
        apply_one(stretch, PREDICT_LEFT, undo);
}

FOR_AVX2 static void subtract_avx2(struct stretch stretch, enum predictor predictor)
{
    apply(stretch, predictor, false);
}

/* The first row predicts from the left, the first column from above, the first pixel from 0. */
void predict_row(enum predictor predictor, const struct shape *shape, const uint16_t *above,
                 const uint16_t *row, uint16_t *residuals)
{
    size_t step = shape->channels, count = shape_row_samples(shape);
    struct stretch stretch = {above ? above : row,    row, residuals, step, count, step,
                              (uint16_t)shape->maxval};

    if (predictor == PREDICT_NONE) {
        memcpy(residuals, row, count * sizeof *row);
        return;
    }
    for (size_t i = 0; i < step; i++)
        residuals[i] = difference(row[i], above ? above[i] : 0, (uint16_t)(shape->maxval + 1));
    predictor = above ? predictor : PREDICT_LEFT;
    if (machine_has_avx2())
        subtract_avx2(stretch, predictor);
    else
        apply(stretch, predictor, false);
}

void predict_undo(enum predictor predictor, const struct shape *shape, const uint16_t *above,
                  uint16_t *row, size_t from, size_t to)
{
    size_t step = shape->channels;
    struct stretch stretch = {above ? above : row,    row,       row,
                              MAX(from, 1) * step,    to * step, step,
                              (uint16_t)shape->maxval};

    if (predictor == PREDICT_NONE)
        return;
    for (size_t i = 0; above && !from && i < step; i++)
        row[i] = sum(row[i], above[i], (uint16_t)(shape->maxval + 1));
    apply(stretch, above ? predictor : PREDICT_LEFT, true);
}
