/* The header of a NumPy array, on its own or in a zip. */
#ifndef PARTS_MODEL_NPY_H
#define PARTS_MODEL_NPY_H

#include "parts/parts.h"

/* The part of a file that holds one array. */
#define NPY_PART "array"

struct npy_array {
    char dtype[24];
    struct dimensions dimensions;
    bool fortran_order;
    uint64_t header_size, data_size; /* the latter is UNKNOWN for pickled objects */
};

/* A header that is not understood fails without failing the container. */
bool npy_read_header(struct container *container, uint64_t offset, uint64_t size,
                     struct npy_array *array);

#endif
