/* A pixel coded by its prediction residuals, channel by channel. A residual is binarized like an
 * Exp-Golomb code: its sign, its magnitude bucket in unary, and then its place in the bucket. */
#ifndef MIX_RESIDUAL_H
#define MIX_RESIDUAL_H

#include "mix/least_squares.h"
#include "mix/logistic.h"
#include "mix/rows.h"

enum { PLACES = 32, SEEN_BITS = 14, MOST_CANDIDATES = 12 };

/* The kinds of binary decision in that code. */
enum bin { BIN_SIGN, BIN_BUCKET, BIN_BISECT, BIN_KINDS };

/* The weights of one channel. The last index of the first five is the decision's place. */
struct channel_weights {
    struct weight noise[24 /* local error */][5 /* prediction's fraction */][4 /* shift */][PLACES];
    struct weight channels[60 /* earlier channels' errors */][16 /* local error */][PLACES];
    struct weight beside[11 /* error at W */][11 /* at N */][8 /* local error */][PLACES];
    struct weight shape[9 /* W less the prediction */][9 /* N */][9 /* gradient */][PLACES];
    struct weight brightness[16 /* prediction */][16 /* gradients */][2 /* sign */][PLACES];
    struct weight seen[BIN_KINDS][16 /* palette values on this side */][16 /* on the other */];
};

/* Zero-initialize for an untrained model. */
struct residual_model {
    struct channel_weights channels[MOST_CHANNELS];
    struct least_squares linears[MOST_CHANNELS];

    /* A palette: the set of values that a channel has had, by a hash of the channels before it. */
    uint64_t seen[1 << SEEN_BITS][256 / 64];
};

/* The candidates that were rejected. */
struct excluded {
    size_t count;
    union pixel pixels[MOST_CANDIDATES];
};

/* Codes the current row's pixel at `x`. `excluded` is NULL in a model without candidates. */
void residual_code_pixel(struct residual_model *residuals, struct ans *ans, struct rows *rows,
                         size_t x, const struct excluded *excluded);

#endif
