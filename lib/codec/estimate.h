/* The deflate sizes of a few streams, exact or estimated from a sample, in one pass. */
#ifndef CODEC_ESTIMATE_H
#define CODEC_ESTIMATE_H

#include "options.h"
#include "reader.h"

enum { MOST_STREAMS = 9 };

/* -e, --sample and --seed. */
extern const struct flag estimate_flags[];

extern struct estimate_options {
    bool wanted;
    uint64_t sample; /* bytes to deflate; no more than that are measured exactly */
    int seed;
} estimate_options;

/* Call after options_parse. */
void estimate_options_check(void);

struct estimate {
    uint64_t bytes, packed;
    double error; /* half the width of a 95% interval, in bytes */
};

/* Samples only if estimate_options says so. */
struct estimator *estimator_open(int level);
bool estimator_add(struct estimator *estimator, size_t stream, struct span bytes);
bool estimator_finish(struct estimator *estimator, struct estimate results[MOST_STREAMS]);
void estimator_close(struct estimator *estimator);

/* All that for the one stream of a reader. */
bool deflate_size(struct reader *reader, int level, struct estimate *result);

/* The error in points of the ratio, rounded up to the two decimals that are printed. */
double estimate_error_pct(const struct estimate *estimate);

#endif
