/* A strided view's values in row-major order. */
#ifndef PARTCAT_GATHER_H
#define PARTCAT_GATHER_H

#include "parts/layout.h"

/* The view starts at `offset` of a seekable source, and has values. Memory is flat: a large result
 * lies in TMPDIR. */
struct source *gather(struct source *source, uint64_t offset, const struct layout *layout,
                      size_t width);

#endif
