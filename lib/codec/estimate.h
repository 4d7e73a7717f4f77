/* The deflate sizes of a few streams, in one pass: exact, split into pieces as pigz does, or
 * estimated from a sample. */
#ifndef CODEC_ESTIMATE_H
#define CODEC_ESTIMATE_H

#include "codec/sample.h"
#include "io/reader.h"

struct estimate_settings {
    struct sample_settings sample; /* an input no larger than the sample is measured exactly */
    uint64_t split;                /* the size of the pieces; 0 for none */
    int threads;
};

struct estimate {
    uint64_t bytes, packed;
    double error; /* half the width of a 95% interval, in bytes */
};

bool deflate_sizes(struct streams streams, int level, const struct estimate_settings *settings,
                   struct estimate results[MOST_STREAMS]);

/* The deflate size of one reader. */
bool deflate_size(struct reader *reader, int level, const struct estimate_settings *settings,
                  struct estimate *result);

/* A reader as stream 0. */
struct streams reader_stream(struct reader *reader);

/* An error in points of the ratio, rounded up to the two decimals that are printed. */
double estimate_error_pct(double error, uint64_t bytes);

#endif
