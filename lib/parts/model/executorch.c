#include "parts/model/executorch.h"

#include <stdio.h>

enum { SEGMENT_OFFSET, SEGMENT_SIZE };

static const struct {
    const char *name;
    uint8_t bits;
} types[] = {
    {"u8", 8},          {"i8", 8},      {"i16", 16},    {"i32", 32},        {"i64", 64},
    {"f16", 16},        {"f32", 32},    {"f64", 64},    [11] = {"bool", 8}, {"i8", 8},
    {"u8", 8},          {"i32", 32},    {"bf16", 16},   {"u8", 8},          {"u8", 8},
    [22] = {"u16", 16}, {"f8_e5m2", 8}, {"f8_e4m3", 8}, {"f8_e5m2fnuz", 8}, {"f8_e4m3fnuz", 8},
    {"u16", 16},        {"u32", 32},    {"u64", 64},
};

/* Anything but a permutation of the dimensions is taken for row-major. */
static const uint8_t *read_dim_order(struct container *container, struct vector vector, size_t rank,
                                     uint8_t *order)
{
    bool seen[RANK_LIMIT] = {0};

    if (vector.count != rank || !bytes_at(container, vector.at, order, rank))
        return NULL;
    for (size_t i = 0; i < rank; seen[order[i++]] = true)
        if (order[i] >= rank || seen[order[i]])
            return NULL;
    return order;
}

void executorch_describe(struct container *container, uint64_t table, struct tensor_fields fields,
                         struct executorch_tensor *tensor, struct part *part)
{
    unsigned type = (unsigned)flat_scalar(container, table, fields.type, 1);
    bool known = type < LENGTH(types) && types[type].name;
    struct layout *layout = &tensor->layout;
    uint8_t order[RANK_LIMIT];

    flat_dimensions(container, table, fields.sizes, &layout->shape);
    layout_pack(layout,
                read_dim_order(container, flat_vector(container, table, fields.dim_order, 1),
                               layout->shape.rank, order));
    snprintf(tensor->dtype, sizeof tensor->dtype, "type%u", type);
    part->dtype = known ? types[type].name : tensor->dtype;
    part->shape = dimensions_text(&layout->shape);
    part->strides = layout_strides_text(layout);
    if (known)
        part->bytes = MIN(part->bytes, dimensions_bytes(&layout->shape, types[type].bits));
}

struct vector executorch_segment(struct container *container, uint64_t table, uint64_t base)
{
    return (struct vector){base + flat_scalar(container, table, SEGMENT_OFFSET, 8),
                           flat_scalar(container, table, SEGMENT_SIZE, 8)};
}
