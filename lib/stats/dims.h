/* The numbers of a `shape` or a `strides` cell. */
#ifndef STATS_DIMS_H
#define STATS_DIMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_DIMENSIONS = 64 };

struct dims {
    size_t rank;
    uint64_t sizes[MOST_DIMENSIONS]; /* the outermost first */
};

/* Reads "64x3x3" or "scalar". Returns false, with no cause, for any other text and for NULL. */
bool dims_parse(const char *text, struct dims *dims);

#endif
