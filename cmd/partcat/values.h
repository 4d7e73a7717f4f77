/* The tensors' values, from their origins to the output. */
#ifndef PARTCAT_VALUES_H
#define PARTCAT_VALUES_H

#include "model.h"

/* The order and the padding of the output's data. */
struct arrangement {
    const struct tensor **tensors; /* those that take bytes */
    size_t count;
    uint64_t alignment; /* of the first, and of the end of each */
};

/* The bytes from `size` up to a multiple of the alignment. */
uint64_t arrangement_padding(const struct arrangement *arrangement, uint64_t size);

/* Writes all that follows a header of that size. */
bool values_write(struct origins *origins, const struct arrangement *arrangement,
                  uint64_t header_size, struct sink sink, int threads);

/* Whether two tensors of one type and shape have the same values. */
bool values_compare(struct origins *origins, const struct tensor *first,
                    const struct tensor *second, bool *equal);

#endif
