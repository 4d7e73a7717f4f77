/* A band under zstd, for what neither of our coders suits. */
#ifndef TILEPACK_FAST_GENERAL_H
#define TILEPACK_FAST_GENERAL_H

#include "band.h"

enum { GENERAL_MEMORY = 192 << 10 }; /* that of zstd's decoder, which needs no window here */

/* What zstd gets. Packed values are one channel, as many to a byte as fit, as in a PNG. */
enum general_form { FORM_SAMPLES, FORM_RESIDUALS, FORM_PACKED };

/* Appends one zstd frame. */
bool general_encode(const struct band *band, enum general_form form, int level,
                    struct buffer *coded);

/* The size that the residuals would take, from a few rows at the quickest level. */
bool general_estimate(const struct band *band, uint64_t *size);

/* Only for residuals does this fail on a value over the maxval. */
bool general_decode(const struct band *band, enum general_form form, struct span coded);

#endif
