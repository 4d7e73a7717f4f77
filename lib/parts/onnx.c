/* ONNX: the tensors of a model's graphs, subgraphs and functions. Field numbers are those of
 * onnx.proto. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "parts/parts.h"
#include "parts/protobuf.h"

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
    ATTRIBUTE_STRING = 4,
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

/* A string attribute this long is a payload, such as the compiled context in an EPContext node. */
enum { PAYLOAD_SIZE = 4096 };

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

struct tensor {
    struct region name, data, file;
    struct dimensions dimensions;
    uint64_t type, field, pieces, place, length;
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
               field.body.at < field.body.end) {
        tensor->data.at = tensor->pieces++ ? tensor->data.at : field.body.at;
        tensor->data.end = field.body.end;
        tensor->field = field.number;
    }
}

static void describe_storage(const struct tensor *tensor, unsigned bits, struct part *part)
{
    uint64_t plain = bits ? dimensions_bytes(&tensor->dimensions, bits) : UNKNOWN;
    bool varints = tensor->field == INT32S || tensor->field == INT64S || tensor->field == UINT64S;

    if (tensor->external) {
        part->method = "external";
        part->offset = UNKNOWN;
        part->place = tensor->place;
        part->bytes = part->unpacked = tensor->length == UNKNOWN ? plain : tensor->length;
    } else if (tensor->pieces > 1 && tensor->field != STRINGS) {
        part->dtype = NULL; /* there are tags between the values */
    } else if (varints) {
        part->method = "varint";
        part->unpacked = plain;
        part->width = (uint8_t)((MIN(bits, 64) + 7) / 8);
    }
}

static void add_tensor(struct listing *listing, struct region message, struct scope scope)
{
    struct container *container = &listing->container;
    struct tensor tensor = {.data = {message.end, message.end}, .length = UNKNOWN};
    char numbered[32], *name;

    for (struct field field; protobuf_field(container, &message, &field);)
        read_tensor_field(container, field, &tensor);
    bool known = tensor.type < LENGTH(types);
    struct part part = {
        .dtype = known ? types[tensor.type].name : numbered,
        .shape = dimensions_text(&tensor.dimensions),
        .offset = tensor.data.at,
        .bytes = tensor.data.end - tensor.data.at,
    };
    snprintf(numbered, sizeof numbered, "type%" PRIu64, tensor.type);
    describe_storage(&tensor, known ? types[tensor.type].bits : 0, &part);

    const char *own = text_of(container, scope.name.at < scope.name.end ? scope.name : tensor.name);
    part.name = name = allocate(strlen(own) + sizeof ".indices", 1);
    if (name)
        sprintf(name, "%s%s", own, scope.indices ? ".indices" : "");
    if (tensor.external)
        part.file = text_of(container, tensor.file);
    if (container_check(container, name))
        parts_add(listing, part);
    free(name);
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
    container_limit(container, scope.depth, NESTING_LIMIT, "levels of subgraphs");
    for (struct field field; protobuf_field(container, &message, &field);) {
        enum message child = field.delimited && field.number < LENGTH(*children)
                                 ? children[kind][field.number]
                                 : OTHER;
        uint64_t size = field.body.end - field.body.at;

        /* A sparse tensor's name is that of its values. */
        scope.indices = kind == SPARSE && field.number == SPARSE_INDICES;
        if (scope.indices && scope.name.at == scope.name.end)
            scope.name = find_string(container, values, NAME);
        values = child == TENSOR ? field.body : values;
        if (child == TENSOR)
            add_tensor(listing, field.body, scope);
        else if (child != OTHER)
            walk(listing, child, field.body, scope);
        else if (kind == ATTRIBUTE && field.number == ATTRIBUTE_STRING && size >= PAYLOAD_SIZE)
            parts_add(listing, (struct part){text_of(container, scope.name),
                                             .offset = field.body.at, .bytes = size});
    }
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct region model = {0, container->size};

    if (!find_string(container, model, MODEL_GRAPH).at)
        container_damage(container, "it has no graph, so it is probably truncated");
    walk(listing, MODEL, model, (struct scope){0});
}

/* There is no signature, but a model starts with a small ir_version and then the tag of another
 * of its fields. */
static bool recognize(struct span head)
{
    static const char tags[] = "\x12\x1a\x22\x28\x32\x3a\x42\x72";

    return head.size > 3 && head.bytes[0] == 0x08 && head.bytes[1] >= 1 && head.bytes[1] < 32 &&
           memchr(tags, head.bytes[2], sizeof tags - 1);
}

const struct format format_onnx = {"ONNX", recognize, .list = list};
