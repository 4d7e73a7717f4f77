/* Where each tensor of an address lies, also those that share a row of partls -R with others. */
#ifndef PARTS_TENSORS_H
#define PARTS_TENSORS_H

#include "parts/layout.h"

struct tensor_view {
    const char *name;
    const char *dtype;      /* as in the table, with "be" after it if the values are big-endian */
    const char *shape;      /* as its own library gives it; for layout_parse, with `strides` */
    const char *strides;    /* NULL if it is row-major */
    const char *obstacle;   /* NULL, or why its stored values alone are not the tensor */
    uint64_t offset, bytes; /* in the address, from its first value to the end of its last */
    size_t order;           /* in the container's own records */
};

/* Starts zeroed. */
struct tensor_views {
    struct buffer texts;
    struct tensor_view *items; /* by offset, the longer first; the empty ones after all others */
    size_t count;
};

/* Asks `partls --serve`, which reads only metadata. Needs tensor_views_free, whether it succeeds or
 * not. An address that is no container, such as the data file of a model, has no tensors. */
bool tensor_views_ask(struct tensor_views *views, const char *address);
void tensor_views_free(struct tensor_views *views);

/* Returns the first of the `count` tensors that start in a row's bytes. A row of no bytes has at
 * most the one empty tensor of its name, and no other row has an empty one. */
const struct tensor_view *tensor_views_in(const struct tensor_views *views, const char *part,
                                          uint64_t offset, uint64_t bytes, size_t *count);

/* The answer of partls, about a source or else a compressed `member` that its container knows to be
 * a tensor, or to hold some. */
bool tensor_views_write(struct source *source, const struct part *member, struct sink sink);

#endif
