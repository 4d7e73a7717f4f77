/* What each byte lane and each field of little-endian floats costs. */
#ifndef STATS_FLOATS_H
#define STATS_FLOATS_H

#include "stats/histogram.h"

#define FLOAT_NAMES "f16|bf16|f32|f64|f8_e4m3|f8_e5m2"

struct float_type {
    const char *name;
    size_t width;
    unsigned exponent_bits;
};

/* In the order of FLOAT_NAMES. */
enum { FLOAT_F16, FLOAT_BF16, FLOAT_F32 };
extern const struct float_type float_types[6];

/* NULL if the name is not one of theirs, in any case. */
const struct float_type *float_type_named(const char *name);

/* Lanes are numbered from the first byte, so that the phase can be chosen afterwards. */
struct float_tally {
    const struct float_type *type; /* NULL: just bytes, in one lane */
    bool fields;
    uint64_t bytes;
    uint8_t head[MOST_LANES], tail[MOST_LANES]; /* the first bytes and the last */
    struct histogram lanes[MOST_LANES];
    /* With `fields`: for each lane, the field that would straddle it and the byte before. */
    uint64_t straddling[][2048];
};

struct float_costs {
    double hi, lo, mean;             /* bits per byte */
    double sign, exponent, mantissa; /* bits per value */
};

size_t float_tally_size(bool fields);
void float_tally_count(struct float_tally *tally, const struct float_type *type, bool fields,
                       struct span bytes);
void float_tally_merge(struct float_tally *tally, const struct float_tally *next);

/* All the bytes, whatever their lane. */
struct histogram float_tally_total(const struct float_tally *tally);

/* The phase that makes the lane of least entropy the high one. The tally must have a type. */
size_t float_tally_phase(const struct float_tally *tally);

/* Over the whole values at that phase; NAN if there are none. This uses up the tally. */
struct float_costs float_tally_costs(struct float_tally *tally, size_t phase);

#endif
