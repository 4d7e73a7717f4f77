/* One backend on one extent: encode, decode, compare. */
#ifndef BECOST_ROUNDTRIP_H
#define BECOST_ROUNDTRIP_H

#include "cli/input.h"
#include "codec/codec.h"

struct cost {
    uint64_t packed, encode_ns, decode_ns, decode_memory;
    double error; /* of an estimate of `packed`: half the width of a 95% interval */
    bool failed;
};

struct measurement {
    const struct backend *backend;
    struct stored input;
    int repeats;   /* the best time counts */
    double weight; /* as progress, of a byte of one repeat */
};

/* A library's stream is decoded as it is made, and never stored. */
bool roundtrip_run(const struct measurement *job, struct cost *cost);

/* Sizes and times add up, memory is the larger, and the sum has failed if either has. */
void cost_add(struct cost *sum, const struct cost *cost);

#endif
