/* A pixel coded by its prediction residuals, channel by channel. A residual is binarized like an
 * Exp-Golomb code: its sign, its magnitude bucket in unary, and then its place in the bucket. */
#ifndef MIX_RESIDUAL_H
#define MIX_RESIDUAL_H

#include "mix/least_squares.h"
#include "mix/logistic.h"
#include "mix/rows.h"

enum {
    PLACES = 32,
    COMMON_VECTORS = 2,
    COMMON_PLACES = COMMON_VECTORS * VECTOR_WEIGHTS,
    SEEN_BITS = 14,
    MOST_CANDIDATES = 12
};

/* The kinds of binary decision in that code. */
enum bin { BIN_SIGN, BIN_BUCKET, BIN_BISECT, BIN_KINDS };

/* The contexts of a sample, as offsets among all the rows of weights. */
struct contexts {
    char noise[4 /* shift */][24 /* local error */][5 /* prediction's fraction */];
    char channels[60 /* earlier channels' errors */][16 /* local error */];
    char beside[11 /* error at W */][11 /* at N */][8 /* local error */];
    char shape[9 /* W less the prediction */][9 /* N */][9 /* gradient */];
    char brightness[16 /* prediction */][16 /* gradients */][2 /* sign */];
};

/* The weights of one channel. A row has one for each place of a decision in the code. The commonest
 * are vectors, and lie apart so that they fill the cache evenly. */
struct channel_weights {
    struct weight_vector common[COMMON_VECTORS][sizeof(struct contexts)];
    struct weight rare[sizeof(struct contexts)][PLACES - COMMON_PLACES];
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

/* Codes the current row, in a model without candidates. */
void residual_code_row(struct residual_model *residuals, struct ans *ans, struct rows *rows,
                       bool quick);

/* Codes the current row's pixel at `x`, in a model with them. */
void residual_code_pixel(struct residual_model *residuals, struct ans *ans, struct rows *rows,
                         size_t x, const struct excluded *excluded);

#endif
