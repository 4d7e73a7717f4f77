/* ONNX: the tensors of a model's graphs, subgraphs and functions. Field numbers are those of
 * onnx.proto. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "base/varint.h"
#include "parts/encoding/protobuf.h"

enum message { OTHER, MODEL, TRAINING, FUNCTION, GRAPH, NODE, ATTRIBUTE, SPARSE, TENSOR, MESSAGES };

/* The fields that lead towards tensors. */
static const enum message children[MESSAGES][26] = {
    [MODEL] = {[7] = GRAPH, [20] = TRAINING, [25] = FUNCTION},
    [TRAINING] = {[1] = GRAPH, [2] = GRAPH},
    [FUNCTION] = {[7] = NODE, [11] = ATTRIBUTE},
    [GRAPH] = {[1] = NODE, [5] = TENSOR, [15] = SPARSE},
    [NODE] = {[5] = ATTRIBUTE},
    [ATTRIBUTE] =
        {[5] = TENSOR, [6] = GRAPH, [10] = TENSOR, [11] = GRAPH, [22] = SPARSE, [23] = SPARSE},
    [SPARSE] = {[1] = TENSOR, [2] = TENSOR},
};

enum {
    MODEL_GRAPH = 7,
    NODE_OUTPUT = 2,
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_STRING = 4,
    ATTRIBUTE_FLOATS = 7,
    ATTRIBUTE_INTS,
    ATTRIBUTE_STRINGS,
    SPARSE_INDICES = 2,
    KEY = 1,
    VALUE = 2
};
enum {
    DIMS = 1,
    DATA_TYPE = 2,
    FLOATS = 4,
    INT32S,
    STRINGS,
    INT64S,
    NAME,
    RAW,
    DOUBLES,
    UINT64S,
    EXTERNAL = 13,
    LOCATION
};

/* The fields of doc_string and metadata_props. */
static const struct {
    uint8_t doc, properties;
} notes[MESSAGES] = {[MODEL] = {6, 14}, [FUNCTION] = {8, 14}, [GRAPH] = {10, 16}, [NODE] = {6, 9}};

enum { TYPE_F32 = 1, TYPE_I64 = 7, TYPE_STRING = 8 };

static const struct {
    const char *name;
    uint8_t bits;
} types[] = {
    {NULL, 0},          {"f32", 32},  {"u8", 8},      {"i8", 8},          {"u16", 16},
    {"i16", 16},        {"i32", 32},  {"i64", 64},    {"str", 0},         {"bool", 8},
    {"f16", 16},        {"f64", 64},  {"u32", 32},    {"u64", 64},        {"c64", 64},
    {"c128", 128},      {"bf16", 16}, {"f8_e4m3", 8}, {"f8_e4m3fnuz", 8}, {"f8_e5m2", 8},
    {"f8_e5m2fnuz", 8}, {"u4", 4},    {"i4", 4},      {"f4", 4},          {"f8_e8m0", 8},
    {"u2", 2},          {"i2", 2},    {"f6_e2m3", 6}, {"f6_e3m2", 6},
};

/* What a tensor inherits from the messages around it. */
struct scope {
    struct region name; /* empty: the tensor's own */
    bool indices;
    unsigned depth;
};

/* The fields that hold a tensor's or a list's values. Mostly there is just one. */
struct values {
    struct region first, all; /* the body of the first; from its tag to the end of the last */
    uint64_t field, pieces, bytes;
};

struct tensor {
    struct region name, file;
    struct values values;
    struct dimensions dimensions;
    uint64_t type, place, length;
    bool external;
};

static char *text_of(struct container *container, struct region region)
{
    return text_at(container, region.at, region.end - region.at);
}

/* The first string with that field number, or an empty one. */
static struct region find_string(struct container *container, struct region message,
                                 uint64_t number)
{
    for (struct field field; protobuf_field(container, &message, &field);)
        if (field.number == number && field.delimited)
            return field.body;
    return (struct region){0};
}

static void read_external(struct container *container, struct region entry, struct tensor *tensor)
{
    struct region value = find_string(container, entry, VALUE);
    const char *key = text_of(container, find_string(container, entry, KEY));
    uint64_t *size = strcmp(key, "offset") == 0   ? &tensor->place
                     : strcmp(key, "length") == 0 ? &tensor->length
                                                  : NULL;

    if (strcmp(key, "location") == 0)
        tensor->file = value;
    if (!size)
        return;
    const char *text = text_of(container, value);
    if (!container->failed && !number_parse_size(text, size))
        container_damage(container, "the offset or length of external data is '%.40s'", text);
}

static void add_piece(struct values *values, struct field field)
{
    if (!values->pieces++)
        *values = (struct values){field.body, {field.start, 0}, field.number, .pieces = 1};
    values->all.end = field.body.end;
    values->bytes += field.body.end - field.body.at;
}

static void read_tensor_field(struct container *container, struct field field,
                              struct tensor *tensor)
{
    if (field.number == DIMS) {
        while (field.body.at < field.body.end && !container->failed)
            dimensions_add(container, &tensor->dimensions, protobuf_varint(container, &field.body));
    } else if (field.number == DATA_TYPE) {
        tensor->type = field.value;
    } else if (field.number == NAME) {
        tensor->name = field.body;
    } else if (field.number == EXTERNAL && field.delimited) {
        read_external(container, field.body, tensor);
    } else if (field.number == LOCATION) {
        tensor->external = field.value == 1;
    } else if (field.number >= FLOATS && field.number <= UINT64S &&
               (field.body.at < field.body.end || field.number == STRINGS)) {
        add_piece(&tensor->values, field);
    }
}

/* An entry of int32_data is one value, or a whole byte of those that divide one. */
static void describe_values(const struct values *values, bool varints, unsigned bits,
                            uint64_t plain, struct part *part)
{
    struct region extent = values->pieces > 1 ? values->all : values->first;

    part->offset = extent.at;
    part->bytes = extent.end - extent.at;
    if (values->pieces <= 1 && !varints)
        return;
    part->method = values->pieces > 1 ? "protobuf" : "varint";
    part->field = (uint8_t)values->field;
    part->unpacked = varints ? plain : values->bytes;
    part->bits = (uint8_t)(!varints ? 0 : bits && 8 % bits == 0 ? 8 : MIN(bits, 64));
}

static void describe_storage(const struct tensor *tensor, unsigned bits, struct part *part)
{
    uint64_t plain = bits ? dimensions_bytes(&tensor->dimensions, bits) : UNKNOWN;
    uint64_t field = tensor->values.field;

    if (!tensor->external) {
        describe_values(&tensor->values, field == INT32S || field == INT64S || field == UINT64S,
                        bits, plain, part);
        return;
    }
    part->method = "external";
    part->offset = UNKNOWN;
    part->place = tensor->place;
    part->bytes = part->unpacked = tensor->length == UNKNOWN ? plain : tensor->length;
}

static void add_tensor(struct listing *listing, struct region message, struct scope scope)
{
    struct container *container = &listing->container;
    struct tensor tensor = {.values.first = {message.end, message.end}, .length = UNKNOWN};
    char numbered[32], *name;

    for (struct field field; protobuf_field(container, &message, &field);)
        read_tensor_field(container, field, &tensor);
    bool known = tensor.type < LENGTH(types);
    struct part part = {
        .dtype = known ? types[tensor.type].name : numbered,
        .shape = dimensions_text(&tensor.dimensions),
    };
    snprintf(numbered, sizeof numbered, "type%" PRIu64, tensor.type);
    describe_storage(&tensor, known ? types[tensor.type].bits : 0, &part);

    const char *own = text_of(container, scope.name.at < scope.name.end ? scope.name : tensor.name);
    part.name = name = text_format("%s%s", own, scope.indices ? ".indices" : "");
    if (tensor.external)
        part.file = text_of(container, tensor.file);
    if (container_check(container, name))
        parts_add(listing, part);
    free(name);
}

/* A varint ends with each byte that is under 128. */
static uint64_t count_values(struct container *container, struct field field)
{
    uint64_t count = 0;

    if (field.number != ATTRIBUTE_INTS)
        return field.number == ATTRIBUTE_FLOATS ? (field.body.end - field.body.at) / 4 : 1;
    for (uint64_t at = field.body.at; at < field.body.end && !container->failed; at++)
        count += number_at(container, at, 1) < 128;
    return count;
}

/* Tree ensembles and tokenizers keep their data in an attribute's list. */
static void add_list(struct listing *listing, struct region attribute, struct scope scope)
{
    static const unsigned kinds[] = {TYPE_F32, TYPE_I64, TYPE_STRING};
    struct container *container = &listing->container;
    struct region own = find_string(container, attribute, ATTRIBUTE_NAME);
    struct values values = {0};
    uint64_t count = 0;
    char name[512], shape[24];

    for (struct field field; protobuf_field(container, &attribute, &field);)
        if (field.number >= ATTRIBUTE_FLOATS && field.number <= ATTRIBUTE_STRINGS) {
            add_piece(&values, field);
            count += count_values(container, field);
        }
    if (values.all.end - values.all.at < LARGE_PART)
        return;
    struct part part = {name, .dtype = types[kinds[values.field - ATTRIBUTE_FLOATS]].name,
                        .shape = shape};
    size_t length = (size_t)sprintf(name, "%.250s.", text_of(container, scope.name));
    sprintf(name + length, "%.250s", text_of(container, own));
    sprintf(shape, "%" PRIu64, count);
    describe_values(&values, values.field == ATTRIBUTE_INTS, 64, 8 * count, &part);
    parts_add(listing, part);
}

/* A long string attribute is a payload, such as the compiled context in an EPContext node. */
static void add_large_field(struct listing *listing, enum message kind, struct field field,
                            struct scope scope)
{
    struct container *container = &listing->container;
    uint64_t size = field.body.end - field.body.at;

    if (kind == ATTRIBUTE && field.number == ATTRIBUTE_STRING)
        parts_add(listing, (struct part){text_of(container, scope.name), .offset = field.body.at,
                                         .bytes = size});
    else if (field.number == notes[kind].doc)
        parts_add_metadata(listing, "doc_string", field.body.at, size);
    else if (field.number == notes[kind].properties)
        parts_add_metadata(listing, text_of(container, find_string(container, field.body, KEY)),
                           field.body.at, size);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_LIMIT */
static void walk(struct listing *listing, enum message kind, struct region message,
                 struct scope scope)
{
    struct container *container = &listing->container;
    struct region values = {0};

    if (kind == GRAPH)
        scope = (struct scope){.depth = scope.depth + 1};
    if (kind == NODE)
        scope.name = find_string(container, message, NODE_OUTPUT);
    if (kind == ATTRIBUTE && message.end - message.at >= LARGE_PART)
        add_list(listing, message, scope);
    container_limit(container, scope.depth, NESTING_LIMIT, "levels of subgraphs");
    for (struct field field; protobuf_field(container, &message, &field);) {
        enum message child = field.delimited && field.number < LENGTH(*children)
                                 ? children[kind][field.number]
                                 : OTHER;
        /* A sparse tensor's name is that of its values. */
        scope.indices = kind == SPARSE && field.number == SPARSE_INDICES;
        if (scope.indices && scope.name.at == scope.name.end)
            scope.name = find_string(container, values, NAME);
        values = child == TENSOR ? field.body : values;
        if (child == TENSOR)
            add_tensor(listing, field.body, scope);
        else if (child != OTHER)
            walk(listing, child, field.body, scope);
        else if (field.body.end - field.body.at >= LARGE_PART)
            add_large_field(listing, kind, field, scope);
    }
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct region model = {0, container->size};

    if (!find_string(container, model, MODEL_GRAPH).at)
        container_damage(container, "it has no graph, so it is probably truncated");
    walk(listing, MODEL, model, (struct scope){0});
    parts_add_filler(listing, filler_header, 0, container->size);
}

static bool is_one_of(uint64_t number, const char *numbers)
{
    return number && number < 128 && strchr(numbers, (int)number);
}

/* There is no signature, so the head must be fields of a model, up to one that starts a graph. If
 * the version came first, that is as good as one. */
static enum match recognize(struct span head)
{
    enum { VARINT = 0, DELIMITED = 2 };
    static const char varints[] = {1, 5, 0}, delimited[] = {2, 3, 4, 6, 7, 8, 14, 20, 25, 26, 0};
    static const char in_graph[] = {1, 2, 5, 10, 11, 12, 13, 14, 15, 16, 0};
    bool versioned =
        head.size >= 2 && head.bytes[0] == 0x08 && head.bytes[1] >= 1 && head.bytes[1] < 32;
    uint64_t tag, size;

    while (varint_take(&head, &tag)) {
        if (!is_one_of(tag >> 3, tag % 8 == VARINT      ? varints
                                 : tag % 8 == DELIMITED ? delimited
                                                        : ""))
            return MATCH_NONE;
        bool sized = varint_take(&head, &size);
        if (tag >> 3 == MODEL_GRAPH && sized && size && varint_take(&head, &size) &&
            (size % 8 != DELIMITED || !is_one_of(size >> 3, in_graph)))
            return MATCH_NONE;
        if (tag >> 3 == MODEL_GRAPH)
            return versioned ? MATCH_LIKELY : MATCH_HINT;
        if (!sized || (tag % 8 == DELIMITED && size > head.size))
            break;
        span_skip(&head, tag % 8 == DELIMITED ? (size_t)size : 0);
    }
    return versioned ? MATCH_HINT : MATCH_NONE;
}

const struct format format_onnx = {"ONNX", recognize, .list = list};
