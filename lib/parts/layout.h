/* How a tensor's values lie in memory: the value at index (i, j) is i * strides[0] + j * strides[1]
 * values after the first. */
#ifndef PARTS_LAYOUT_H
#define PARTS_LAYOUT_H

#include "parts/parts.h"

struct layout {
    struct dimensions shape, strides; /* of one rank, the outermost dimension first */
};

/* From the texts of a part. Without `strides` it is row-major. */
void layout_parse(struct layout *layout, const char *shape, const char *strides);

/* Sets the strides of values that have no holes between them. `order` lists the dimensions from
 * the outermost in memory to the innermost, or is NULL for row-major. */
void layout_pack(struct layout *layout, const uint8_t *order);

/* The text for a part's `strides`: NULL if the values are row-major, with no holes or repeats. */
const char *layout_strides_text(struct layout *layout);

/* How many values lie from the first to the last; UNKNOWN on overflow. */
uint64_t layout_span(const struct layout *layout);

/* Whether it uses each value of its span exactly once, in whatever order. */
bool layout_is_dense(const struct layout *layout);

/* Counts the distinct values that several layouts use. Starts zeroed, but for `span` and `steps`.
 */
struct usage {
    uint64_t span;   /* all the layouts lie within so many values */
    uint64_t *steps; /* the work that may still be done */
    uint64_t sum;    /* of the layouts' own counts */
    uint64_t *bitmap;
    bool estimated;
};

/* `first` is where the layout starts in the span. `alone` says that no other is added. */
bool usage_add(struct usage *usage, const struct layout *layout, uint64_t first, bool alone);

/* Releases the bitmap. Past the limits of work and memory, the layouts are taken to be disjoint. */
uint64_t usage_finish(struct usage *usage);

#endif
