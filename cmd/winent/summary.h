/* The distribution of an input's window entropies. */
#ifndef WINENT_SUMMARY_H
#define WINENT_SUMMARY_H

#include "io/source.h"

/* Starts zeroed. */
struct summary {
    uint64_t windows, low, low_from, low_to;
    double sum;
    struct source *entropies; /* a spool, so that percentiles are exact in bounded memory */
};

/* Windows come in order. */
bool summary_add(struct summary *summary, uint64_t offset, uint64_t bytes, double entropy,
                 bool low);

/* Interpolates linearly between the two nearest windows; NAN if there are none. */
bool summary_percentile(const struct summary *summary, unsigned percent, double *entropy);

void summary_reset(struct summary *summary);

#endif
