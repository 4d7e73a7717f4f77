/* The deflate sizes of a few streams, exact or estimated from a sample, in one pass. */
#ifndef CODEC_ESTIMATE_H
#define CODEC_ESTIMATE_H

#include "io/reader.h"

enum { MOST_STREAMS = 9 };

struct estimate_settings {
    uint64_t sample; /* bytes to deflate, or 0 for all; no more than that are measured exactly */
    uint64_t seed;
    int threads;
};

struct estimate {
    uint64_t bytes, packed;
    double error; /* half the width of a 95% interval, in bytes */
};

struct estimator *estimator_open(int level, const struct estimate_settings *settings);
bool estimator_add(struct estimator *estimator, size_t stream, struct span bytes);
bool estimator_finish(struct estimator *estimator, struct estimate results[MOST_STREAMS]);
void estimator_close(struct estimator *estimator);

/* All that for the one stream of a reader. */
bool deflate_size(struct reader *reader, int level, const struct estimate_settings *settings,
                  struct estimate *result);

/* The error in points of the ratio, rounded up to the two decimals that are printed. */
double estimate_error_pct(const struct estimate *estimate);

#endif
