/* Pairs of inputs, packed apart and together. */
#ifndef PAIRCOST_PAIRS_H
#define PAIRCOST_PAIRS_H

#include "cli/extent.h"
#include "codec/codec.h"

enum { PAIR_LIMIT = 100000 };

struct member {
    struct extent extent;
    uint64_t alone, doubled; /* packed by itself, and followed by itself */
    bool failed;

    struct input *input;
    struct stored stored;
};

/* A reader of its bytes, still without a block. */
struct reader member_reader(const struct member *member);

typedef bool pair_report(const struct member *a, const struct member *b, uint64_t joint);

/* Reports up to `most` pairs of the inputs, the most distant first. Complains of what fails. */
void pairs_run(const struct backend *backend, size_t most, pair_report *report);

#endif
