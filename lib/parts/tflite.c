/* TensorFlow Lite: the constant tensors of a FlatBuffer. Field numbers are those of schema.fbs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "parts/parts.h"

enum { MODEL_SUBGRAPHS = 2, MODEL_BUFFERS = 4, SUBGRAPH_TENSORS = 0 };
enum { TENSOR_SHAPE, TENSOR_TYPE, TENSOR_BUFFER, TENSOR_NAME };
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };

static const char *const types[] = {
    "f32", "f16", "i32",  "u8",   "i64", "str",      "bool",    "i16",
    "c64", "i8",  "f64",  "c128", "u64", "resource", "variant", "u32",
    "u16", "i4",  "bf16", "i2",   "u4",  "f8_e4m3",  "f8_e5m2",
};

struct vector {
    uint64_t at, count;
};

/* Where a table's field lies, or 0 if it is absent. A table begins with the signed distance back
 * to its vtable: two sizes, and then an offset for each field. */
static uint64_t field_of(struct container *container, uint64_t table, unsigned number)
{
    uint64_t vtable = table - (uint64_t)(int32_t)number_at(container, table, 4),
             entry = 4 + 2 * number;
    uint64_t offset =
        entry + 2 <= number_at(container, vtable, 2) ? number_at(container, vtable + entry, 2) : 0;

    return offset ? table + offset : 0;
}

static uint64_t scalar_of(struct container *container, uint64_t table, unsigned number, size_t size)
{
    uint64_t at = field_of(container, table, number);

    return at ? number_at(container, at, size) : 0;
}

static uint64_t follow(struct container *container, uint64_t at)
{
    return at + number_at(container, at, 4);
}

/* Also a string. */
static struct vector vector_of(struct container *container, uint64_t table, unsigned number,
                               unsigned item)
{
    uint64_t at = field_of(container, table, number);

    if (!at)
        return (struct vector){0};
    at = follow(container, at);
    struct vector vector = {at + 4, number_at(container, at, 4)};
    return container_holds(container, vector.at, vector.count * item, "a vector")
               ? vector
               : (struct vector){0};
}

static void add_tensor(struct listing *listing, uint64_t tensor, uint64_t buffer)
{
    struct container *container = &listing->container;
    struct vector data = vector_of(container, buffer, BUFFER_DATA, 1);
    struct dimensions dimensions = {0};
    char numbered[16];

    /* A model over 2 GiB keeps its data after the FlatBuffer. */
    if (scalar_of(container, buffer, BUFFER_OFFSET, 8) > 1)
        data = (struct vector){scalar_of(container, buffer, BUFFER_OFFSET, 8),
                               scalar_of(container, buffer, BUFFER_SIZE, 8)};
    if (!data.count)
        return;
    struct vector shape = vector_of(container, tensor, TENSOR_SHAPE, 4),
                  name = vector_of(container, tensor, TENSOR_NAME, 1);
    unsigned type = (unsigned)scalar_of(container, tensor, TENSOR_TYPE, 1);
    for (uint64_t i = 0; i < shape.count && !container->failed; i++)
        dimensions_add(container, &dimensions,
                       (uint64_t)(int32_t)number_at(container, shape.at + 4 * i, 4));
    snprintf(numbered, sizeof numbered, "type%u", type);
    parts_add(listing, (struct part){
                           .name = text_at(container, name.at, name.count),
                           .dtype = type < LENGTH(types) ? types[type] : numbered,
                           .shape = dimensions_text(&dimensions),
                           .offset = data.at,
                           .bytes = data.count,
                       });
}

/* Notes the first tensor of each buffer; tensors with equal data share one. */
static void find_owners(struct container *container, struct vector subgraphs, uint64_t *owners,
                        uint64_t buffers)
{
    uint64_t seen = 0;

    for (uint64_t i = 0; i < subgraphs.count && !container->failed; i++) {
        struct vector tensors =
            vector_of(container, follow(container, subgraphs.at + 4 * i), SUBGRAPH_TENSORS, 4);

        container_limit(container, seen += tensors.count + 1, PART_LIMIT, "tensors");
        for (uint64_t j = 0; j < tensors.count && !container->failed; j++) {
            uint64_t tensor = follow(container, tensors.at + 4 * j);
            uint64_t buffer = scalar_of(container, tensor, TENSOR_BUFFER, 4);

            if (buffer && buffer >= buffers)
                container_damage(container, "a tensor is in buffer %" PRIu64 " of %" PRIu64, buffer,
                                 buffers);
            else if (buffer && !owners[buffer])
                owners[buffer] = tensor;
        }
    }
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    uint64_t model = follow(container, 0);
    struct vector buffers = vector_of(container, model, MODEL_BUFFERS, 4);

    if (!container_limit(container, buffers.count, PART_LIMIT, "buffers"))
        return;
    uint64_t *owners = allocate((size_t)buffers.count, sizeof *owners);
    if (!owners) {
        container->failed = true;
        return;
    }
    find_owners(container, vector_of(container, model, MODEL_SUBGRAPHS, 4), owners, buffers.count);
    for (uint64_t i = 0; i < buffers.count && !container->failed; i++)
        if (owners[i])
            add_tensor(listing, owners[i], follow(container, buffers.at + 4 * i));
    free(owners);
}

static bool recognize(struct span head)
{
    return head.size >= 8 && span_starts_with((struct span){head.bytes + 4, 4}, "TFL3", 4);
}

const struct format format_tflite = {"TFLite", recognize, .list = list};
