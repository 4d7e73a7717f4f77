/* The narrower formats, and the kernels that round values to them. */
#ifndef QUANTCOST_FORMATS_H
#define QUANTCOST_FORMATS_H

#include "stats/convert.h"

enum format { KEEP, F32, F16, BF16, F8_E4M3, I8, I8_ROW, Q8_0, Q4_0, FORMATS };

enum { STRIP = 256 }; /* values */

enum scaling { UNSCALED, BY_TENSOR, BY_ROW, BY_BLOCK };

extern const struct format_facts {
    const char *name;
    unsigned bits; /* of a value, without the scales */
    enum scaling scaling;
    unsigned scale_bytes;
} formats[FORMATS];

/* The largest magnitude; infinity or NaN if there is one. */
double values_largest(const struct float_type *type, const uint8_t *bytes, size_t count);

/* A sum or a maximum for each place in a strip. Vectors of any width then give the same result. */
struct errors {
    double squares[STRIP], worst[STRIP];
    uint64_t changed_bits;
};

struct strip {
    const struct float_type *type;
    const uint8_t *bytes;
    size_t count;
    double unit;          /* a power of two that keeps the squares within range */
    double largest;       /* in the tensor */
    double nearby;        /* the largest in this strip and those read with it */
    double in_row[STRIP]; /* the largest in each value's row */
};

/* Adds the errors of each format that is wanted. Those of KEEP get the squares of the values. */
void strip_measure(const struct strip *strip, const bool wanted[FORMATS],
                   struct errors errors[FORMATS]);

#endif
