/* Measuring tensors in blocks, on all threads. */
#ifndef QUANTCOST_TENSORS_H
#define QUANTCOST_TENSORS_H

#include "cli/batch.h"
#include "formats.h"

struct outcome {
    double squares, worst; /* not finite if a value overflows */
    bool changed;
};

/* The caller sets the fields from `input` to `wanted`, and the rest starts zeroed. */
struct tensor {
    const struct input *input;
    const struct float_type *type; /* NULL if there is nothing to measure */
    struct source *source;
    uint64_t offset, count;
    uint64_t row; /* its values, if I8_ROW is wanted */
    bool wants_norm;
    bool listed[FORMATS], wanted[FORMATS]; /* it gets a row; that row gets figures */

    bool has_specials, failed;
    double norm;                      /* of the finite values, if they were read */
    double largest, *largest_in_rows; /* the latter only for long rows */
    struct outcome outcomes[FORMATS]; /* that of KEEP has the squares of the values */
};

/* Complains of those that fail. The result does not depend on the threads. */
void tensors_measure(struct tensor *tensors, size_t count, int threads);

#endif
