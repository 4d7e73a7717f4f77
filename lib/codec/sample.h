/* A stratified random sample of the pieces of some streams, drawn in one pass, and the totals that
 * follow from measuring it. */
#ifndef CODEC_SAMPLE_H
#define CODEC_SAMPLE_H

#include "codec/guess.h"

enum { MOST_DRAWN = 1024, SAMPLE_STAGES = 3 };

struct drawn {
    struct piece piece;
    struct guess guess;
    uint64_t random_key;
    struct stratum *stratum; /* NULL for a stream's short last piece, which stands for itself */
    int stage;               /* the first that needs it measured */
};

struct stratum {
    uint64_t pieces;
    uint64_t threshold; /* a piece with a larger random_key is not in the sample */
    size_t kept;
    double guesses, spreads; /* summed over all its pieces */
};

struct sample {
    size_t piece_size, capacity;
    uint64_t seed, offered, bytes[MOST_STREAMS];
    double drifts[MOST_STREAMS]; /* summed */
    bool whole;                  /* no piece was dropped, and they are in order */
    struct drawn drawn[MOST_DRAWN + MOST_STREAMS + 1];
    size_t count, tails, kept[MOST_STREAMS];
    struct stratum strata[MOST_STREAMS][STRATA];
};

struct sample_settings {
    uint64_t size; /* the most bytes to measure; 0 for no sampling */
    uint64_t seed;
};

/* Reads the streams to their end. */
struct sample *sample_draw(struct streams streams, struct sample_settings settings,
                           size_t piece_size, size_t history, int threads);
void sample_free(struct sample *sample);

struct total {
    double value;
    double error; /* half the width of a 95% interval */
};

/* Estimates a stream's packed size, given that of each drawn piece up to `stage`. The stages take a
 * quarter, a half and all of each stratum's sample, so that measuring can stop early. */
struct total sample_packed(const struct sample *sample, size_t stream, int stage,
                           const double *packed);

/* Estimates the total of a figure that has no guess, such as a time. */
double sample_scale(const struct sample *sample, size_t stream, int stage, const double *values);

/* Whether an interval is so tight that measuring more would be a waste. */
bool sample_is_enough(struct total total, uint64_t bytes);

#endif
