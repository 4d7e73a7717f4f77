/* Statistics of a run of bytes. */
#ifndef WINENT_BYTES_H
#define WINENT_BYTES_H

#include "stats/histogram.h"

struct byte_tally {
    struct histogram histogram;
    uint64_t bytes;
    uint64_t products; /* of each byte and the next; exact up to 256 TiB */
    uint8_t first, last;
};

/* `products`, which only the serial correlation needs, is left 0 unless `serial` is set. */
void byte_tally_count(struct byte_tally *tally, struct span bytes, bool serial);
void byte_tally_merge(struct byte_tally *tally, const struct byte_tally *next);

/* As ent(1) defines them; NAN where they are undefined. */
double byte_tally_mean(const struct byte_tally *tally);
double byte_tally_chi_square(const struct byte_tally *tally);
double byte_tally_serial_correlation(const struct byte_tally *tally);

#endif
