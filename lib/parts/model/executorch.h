/* What ExecuTorch's programs (.pte) and data files (.ptd) share. */
#ifndef PARTS_MODEL_EXECUTORCH_H
#define PARTS_MODEL_EXECUTORCH_H

#include "parts/encoding/flatbuffer.h"
#include "parts/layout.h"

/* The numbers of a table's fields. */
struct tensor_fields {
    unsigned type, sizes, dim_order;
};

struct executorch_tensor {
    char dtype[16];
    struct layout layout;
};

/* Gives the part a type, a shape and strides, which `tensor` holds. Cuts its bytes to those. */
void executorch_describe(struct container *container, uint64_t table, struct tensor_fields fields,
                         struct executorch_tensor *tensor, struct part *part);

/* The extent of a DataSegment table, whose offset counts from `base`. */
struct vector executorch_segment(struct container *container, uint64_t table, uint64_t base);

#endif
