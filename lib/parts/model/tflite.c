/* TensorFlow Lite: the buffers of a FlatBuffer, and the payloads of its operators. Field numbers
 * are those of schema.fbs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "parts/archive/zip.h"
#include "parts/encoding/flatbuffer.h"

enum {
    MODEL_CODES = 1,
    MODEL_SUBGRAPHS,
    MODEL_BUFFERS = 4,
    MODEL_METADATA = 6,
    MODEL_GROUPS = 8,
    MODEL_EXTERNALS
};
enum { SUBGRAPH_TENSORS = 0, SUBGRAPH_OPERATORS = 3 };
enum {
    TENSOR_SHAPE,
    TENSOR_TYPE,
    TENSOR_BUFFER,
    TENSOR_NAME,
    TENSOR_QUANTIZATION,
    TENSOR_SPARSITY = 6,
    TENSOR_EXTERNAL = 10
};
enum { BUFFER_DATA, BUFFER_OFFSET };
enum { EXTERNAL_ID, EXTERNAL_GROUP, EXTERNAL_OFFSET, EXTERNAL_LENGTH, GROUP_NAME = 0 };
enum { METADATA_NAME, METADATA_BUFFER };
enum {
    OPERATOR_CODE = 0,
    OPERATOR_CUSTOM = 5,
    OPERATOR_LARGE_OFFSET = 9,
    OPERATOR_OPTIONS_TYPE = 11,
    OPERATOR_OPTIONS,
    CODE_CUSTOM = 1
};
enum {
    OPTIONS_CUSTOM_CALL = 5,
    CALL_CONFIG = 2,
    CALL_ATTRIBUTES = 5,
    OPTIONS_COMPOSITE = 21,
    COMPOSITE_ATTRIBUTES = 2
};
enum {
    QUANTIZATION_ZERO_POINT = 3,
    SPARSITY_DIMENSIONS = 2,
    DIMENSION_SEGMENTS = 3,
    DIMENSION_INDICES = 5
};

/* A shorter vector, such as one scale, counts as header. */
enum { LEAST_NAMED = 32 };

static const char *const types[] = {
    "f32", "f16", "i32",  "u8",   "i64", "str",      "bool",    "i16",
    "c64", "i8",  "f64",  "c128", "u64", "resource", "variant", "u32",
    "u16", "i4",  "bf16", "i2",   "u4",  "f8_e4m3",  "f8_e5m2",
};

struct model {
    struct listing *listing;
    struct container *container;
    uint64_t root, items, operators;
    struct vector buffers, externals;
    bool *listed;                     /* for each buffer; tensors with equal data share one */
    struct intern_table external_ids; /* in the order of `externals` */
    uint64_t first_outside;           /* where the data after the FlatBuffer begins */
};

/* A model over 2 GiB has an offset and a size in place of the vector. */
static struct vector data_of(struct model *model, uint64_t table, unsigned inside, unsigned outside)
{
    uint64_t offset = flat_scalar(model->container, table, outside, 8);

    if (offset <= 1)
        return flat_vector(model->container, table, inside, 1);
    model->first_outside = MIN(model->first_outside, offset);
    return (struct vector){offset, flat_scalar(model->container, table, outside + 1, 8)};
}

/* Its data. If it has been listed that is nothing, unless it is wanted `again`, for an alias. */
static struct vector take_buffer(struct model *model, uint64_t number, bool again)
{
    uint64_t buffer = flat_item(model->container, model->buffers, number);

    if (!buffer || (model->listed[number] && !again))
        return (struct vector){0};
    model->listed[number] = true;
    return data_of(model, buffer, BUFFER_DATA, BUFFER_OFFSET);
}

static void add_tensor(struct model *model, uint64_t tensor, struct part part)
{
    unsigned type = (unsigned)flat_scalar(model->container, tensor, TENSOR_TYPE, 1);
    struct dimensions dimensions;
    char numbered[16];

    flat_dimensions(model->container, tensor, TENSOR_SHAPE, &dimensions);
    snprintf(numbered, sizeof numbered, "type%u", type);
    part.name = flat_string(model->container, tensor, TENSOR_NAME);
    part.dtype = type < LENGTH(types) ? types[type] : numbered;
    part.shape = dimensions_text(&dimensions);
    parts_add(model->listing, part);
}

/* The name of an external buffer's group is that of its file. */
static void add_external(struct model *model, uint64_t tensor, uint32_t id)
{
    struct container *container = model->container;
    uint64_t external =
        flat_item(container, model->externals, intern_lookup(&model->external_ids, &id, sizeof id));
    uint64_t group = flat_item(container, flat_vector(container, model->root, MODEL_GROUPS, 4),
                               flat_scalar(container, external, EXTERNAL_GROUP, 4));
    uint64_t length = flat_scalar(container, external, EXTERNAL_LENGTH, 8);
    char *file = duplicate(flat_string(container, group, GROUP_NAME));

    if (container_check(container, file))
        add_tensor(model, tensor,
                   (struct part){.method = "external",
                                 .file = file,
                                 .offset = UNKNOWN,
                                 .bytes = length,
                                 .unpacked = length,
                                 .place = flat_scalar(container, external, EXTERNAL_OFFSET, 8)});
    free(file);
}

static void add_vector(struct model *model, const char *key, uint64_t table, unsigned field,
                       size_t size)
{
    struct vector vector = flat_vector(model->container, table, field, size);

    if (vector.count * size >= LEAST_NAMED)
        parts_add_metadata(model->listing, key, vector.at, vector.count * size);
}

/* The scales and zero points of its channels, and the indices of a sparse one. */
static void add_parameters(struct model *model, uint64_t tensor)
{
    static const size_t index_sizes[] = {0, 4, 2, 1}; /* by the type of the union */
    struct container *container = model->container;
    uint64_t quantization = flat_table(container, tensor, TENSOR_QUANTIZATION);
    struct vector dimensions = flat_vector(
        container, flat_table(container, tensor, TENSOR_SPARSITY), SPARSITY_DIMENSIONS, 4);

    for (unsigned field = 0; field <= QUANTIZATION_ZERO_POINT; field++)
        add_vector(model, "quantization", quantization, field,
                   field == QUANTIZATION_ZERO_POINT ? 8 : 4);
    for (uint64_t i = 0; i < MIN(dimensions.count, RANK_LIMIT); i++)
        for (unsigned field = DIMENSION_SEGMENTS; field <= DIMENSION_INDICES; field += 2) {
            uint64_t dimension = flat_item(container, dimensions, i);

            add_vector(model, "sparsity", flat_table(container, dimension, field), 0,
                       index_sizes[flat_scalar(container, dimension, field - 1, 1) % 4]);
        }
}

static void read_tensor(struct model *model, uint64_t tensor)
{
    uint64_t buffer = flat_scalar(model->container, tensor, TENSOR_BUFFER, 4);
    uint32_t external = (uint32_t)flat_scalar(model->container, tensor, TENSOR_EXTERNAL, 4);
    struct vector data =
        buffer ? take_buffer(model, buffer, model->listing->detailed) : (struct vector){0};

    if (data.count)
        add_tensor(model, tensor, (struct part){.offset = data.at, .bytes = data.count});
    else if (external)
        add_external(model, tensor, external);
    if (model->listing->detailed)
        add_parameters(model, tensor);
}

static void add_payload(struct model *model, uint64_t operator, struct vector data)
{
    struct container *container = model->container;
    struct vector codes = flat_vector(container, model->root, MODEL_CODES, 4);
    uint64_t code = flat_scalar(container, operator, OPERATOR_CODE, 4);
    char name[256];

    if (data.count < LARGE_PART)
        return;
    const char *kind = flat_string(
        container, code < codes.count ? flat_item(container, codes, code) : 0, CODE_CUSTOM);
    snprintf(name, sizeof name, "%.200s.%" PRIu64, *kind ? kind : "operator", model->operators);
    parts_add(model->listing, (struct part){name, .offset = data.at, .bytes = data.count});
}

/* A delegate's compiled model is the options of a custom operator. */
static void read_operator(struct model *model, uint64_t operator)
{
    struct container *container = model->container;
    uint64_t type = flat_scalar(container, operator, OPERATOR_OPTIONS_TYPE, 1);
    uint64_t options = flat_table(container, operator, OPERATOR_OPTIONS);

    add_payload(model, operator, data_of(model, operator, OPERATOR_CUSTOM, OPERATOR_LARGE_OFFSET));
    if (type == OPTIONS_CUSTOM_CALL) {
        add_payload(model, operator, flat_vector(container, options, CALL_CONFIG, 1));
        add_payload(model, operator, flat_vector(container, options, CALL_ATTRIBUTES, 1));
    } else if (type == OPTIONS_COMPOSITE) {
        add_payload(model, operator, flat_vector(container, options, COMPOSITE_ATTRIBUTES, 1));
    }
    model->operators++;
}

static void read_subgraphs(struct model *model, unsigned field,
                           void (*read)(struct model *model, uint64_t table))
{
    struct container *container = model->container;
    struct vector subgraphs = flat_vector(container, model->root, MODEL_SUBGRAPHS, 4);

    for (uint64_t i = 0; i < subgraphs.count && !container->failed; i++) {
        struct vector tables = flat_vector(container, flat_item(container, subgraphs, i), field, 4);

        container_limit(container, model->items += tables.count + 1, PART_LIMIT,
                        "tensors and operators");
        for (uint64_t j = 0; j < tables.count && !container->failed; j++)
            read(model, flat_item(container, tables, j));
    }
}

static void add_other_buffers(struct model *model)
{
    struct container *container = model->container;
    struct vector metadata = flat_vector(container, model->root, MODEL_METADATA, 4);
    char name[32];

    for (uint64_t i = 0; i < metadata.count && !container->failed; i++) {
        uint64_t entry = flat_item(container, metadata, i);
        uint64_t buffer = flat_scalar(container, entry, METADATA_BUFFER, 4);
        struct vector data =
            buffer < model->buffers.count ? take_buffer(model, buffer, false) : (struct vector){0};

        if (data.count >= (model->listing->detailed ? LEAST_NAMED : LARGE_PART))
            parts_add_metadata(model->listing, flat_string(container, entry, METADATA_NAME),
                               data.at, data.count);
    }
    for (uint64_t i = 0; i < model->buffers.count && !container->failed; i++) {
        struct vector data = take_buffer(model, i, false);

        snprintf(name, sizeof name, "buffer.%" PRIu64, i);
        if (data.count >= LARGE_PART)
            parts_add(model->listing, (struct part){name, .offset = data.at, .bytes = data.count});
    }
}

static void index_externals(struct model *model)
{
    struct container *container = model->container;

    model->externals = flat_vector(container, model->root, MODEL_EXTERNALS, 4);
    for (size_t i = 0, number; i < model->externals.count && !container->failed; i++) {
        uint32_t id = (uint32_t)flat_scalar(container, flat_item(container, model->externals, i),
                                            EXTERNAL_ID, 4);

        if (container_check(container, intern(&model->external_ids, &id, sizeof id, &number)) &&
            number != i)
            container_damage(container, "two external buffers have the id %" PRIu32, id);
    }
}

/* The files that go with a model, such as its labels, are a zip at its end. */
static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct model model = {listing, container, flat_root(container),
                          .first_outside = container->size};

    model.buffers = flat_vector(container, model.root, MODEL_BUFFERS, 4);
    if (container_limit(container, model.buffers.count, PART_LIMIT, "buffers"))
        model.listed = allocate((size_t)model.buffers.count, sizeof *model.listed);
    if (!container_check(container, model.listed) || !model.listed)
        return;
    index_externals(&model);
    read_subgraphs(&model, SUBGRAPH_TENSORS, read_tensor);
    read_subgraphs(&model, SUBGRAPH_OPERATORS, read_operator);
    add_other_buffers(&model);
    parts_add_filler(listing, filler_header, 0, model.first_outside);
    listing->alignment = 1 << 16;
    zip_list_appended(listing);
    free(model.listed);
    intern_free(&model.external_ids);
}

static enum match recognize(struct span head)
{
    return flat_recognize(head, "TFL3");
}

const struct format format_tflite = {"TFLite", recognize, .list = list};
