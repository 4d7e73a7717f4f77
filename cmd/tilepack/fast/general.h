/* A band under zstd, as samples or as MED residuals: for what neither of our coders suits. */
#ifndef TILEPACK_FAST_GENERAL_H
#define TILEPACK_FAST_GENERAL_H

#include "band.h"

enum { GENERAL_MEMORY = 192 << 10 }; /* that of zstd's decoder, which needs no window here */

bool general_encode(const struct band *band, bool predicted, int level, struct buffer *coded);

/* The size that the residuals would take, from a few rows at the quickest level. */
bool general_estimate(const struct band *band, uint64_t *size);

/* With `predicted`, this fails on a sample over the maxval. */
bool general_decode(const struct band *band, bool predicted, struct span coded);

#endif
