/* safetensors: the length of a JSON header, that header, and the tensors without gaps. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/byteorder.h"
#include "base/dtype.h"
#include "base/text.h"
#include "cli/process.h"
#include "io/spool.h"
#include "output.h"
#include "parts/model/safetensors.h"
#include "stats/dims.h"
#include "ties.h"

enum { LENGTH_SIZE = SAFETENSORS_LENGTH_SIZE, WIDEST = 8, HEADER_LIMIT = 100000000 };

struct writer {
    struct model *model;
    struct output *output;
    json_t *metadata;
    struct source *spool; /* for the JSON, or NULL while that is only measured */
    uint64_t length;      /* of the JSON so far */
    bool failed, noticed;
};

static bool check_tensor(const struct tensor *tensor)
{
    static const char *const types[] = {
        "bool",    "u8",      "i8",      "u16",         "i16",         "u32", "i32",     "u64",
        "i64",     "f16",     "bf16",    "f32",         "f64",         "c64", "f6_e2m3", "f6_e3m2",
        "f8_e4m3", "f8_e5m2", "f8_e8m0", "f8_e4m3fnuz", "f8_e5m2fnuz", "f4"};

    if (!utf8_is_valid(tensor->name) || strcmp(tensor->name, SAFETENSORS_METADATA) == 0)
        return fail("safetensors cannot hold this name");
    for (size_t i = 0; i < LENGTH(types); i++)
        if (strcmp(tensor->type, types[i]) == 0)
            return true;
    return fail("safetensors cannot hold the type %.40s%s", tensor->type,
                block_bits(tensor->type) ? "; that needs GGUF" : "");
}

static void give_notice(struct writer *writer, const char *address)
{
    if (!writer->output->estimating && !writer->noticed)
        notice(address, error_cause());
    writer->noticed = true;
}

static bool set_text(json_t *object, const char *key, const char *text)
{
    return json_object_set_new(object, key, json_string(text)) == 0 || fail_memory();
}

/* A shard may tie a name to a tensor of another shard, which its own listing cannot show. */
static bool keep_key(struct writer *writer, const char *address, const char *key, const char *text)
{
    struct model *model = writer->model;
    const struct tensor *target = model_find(model, model_strip(model, text));

    if (target && strcmp(key, "format") != 0)
        return model_add_alias(model, key, target);
    const char *first = json_string_value(json_object_get(writer->metadata, key));
    if (!first)
        return set_text(writer->metadata, key, text);
    if (strcmp(first, text) != 0) {
        error_set("its metadata '%.200s' differs from an earlier file's, which is kept", key);
        give_notice(writer, address);
    }
    return true;
}

/* Ties came with the rows as aliases, and record_ties writes those that still hold. */
static bool keep_metadata(void *context, const char *address, const struct format *format,
                          struct container *container)
{
    struct writer *writer = context;
    const char *key;
    json_t *value;

    if (format == &format_gguf) {
        error_set("its GGUF keys, such as a vocabulary, are kept only by --format gguf");
        give_notice(writer, address);
    }
    if (format != &format_safetensors)
        return true;
    json_t *header =
        json_at(container, LENGTH_SIZE, number_at(container, 0, LENGTH_SIZE), "its header");
    bool good = header;
    json_object_foreach(json_object_get(header, SAFETENSORS_METADATA), key, value)
    {
        good = good && (json_is_string(value) || fail("its metadata '%.200s' is not text", key)) &&
               (safetensors_tied_tensor(header, key) ||
                keep_key(writer, address, key, json_string_value(value)));
    }
    json_decref(header);
    return good;
}

/* A tie may not take the place of other metadata. */
static bool allows_tie(void *context, const char *name)
{
    return !json_object_get(((struct writer *)context)->metadata, name);
}

static bool record_ties(struct writer *writer)
{
    const struct tensor *tensors = writer->model->tensors, *first = NULL;
    size_t count = 0;

    for (const struct tensor *tensor = tensors; tensor < tensors + writer->model->count; tensor++) {
        if (tensor->tied_to && !set_text(writer->metadata, tensor->name, tensor->tied_to->name))
            return false;
        first = first || !tensor->tied_to ? first : tensor;
        count += tensor->tied_to != NULL;
    }
    if (!first || writer->output->estimating)
        return true;
    error_set("%.300s is stored only as %.300s", first->name, first->tied_to->name);
    if (count > 1)
        error_reword("%s, and %zu more are tied too", error_cause(), count - 1);
    error_set("%s; the loader must tie them, as the metadata says, or else use --untie",
              error_cause());
    notice(NULL, error_cause());
    return true;
}

/* The widest types go first, which aligns every tensor, as the format's own library does. */
static bool arrange(const struct model *model, struct arrangement *arrangement)
{
    if (!(arrangement->tensors = allocate(model->count, sizeof(struct tensor *))))
        return false;
    arrangement->alignment = 1;
    for (unsigned width = WIDEST; width; width /= 2)
        for (size_t i = 0; i < model->count; i++) {
            const struct tensor *tensor = &model->tensors[i];

            if (!tensor->tied_to && MAX(dtype_bits(tensor->type) / 8, 1) == width)
                arrangement->tensors[arrangement->count++] = tensor;
        }
    return true;
}

static int put_bytes(const char *bytes, size_t size, void *context)
{
    struct writer *writer = context;

    writer->length += size;
    if (writer->spool && !writer->failed)
        writer->failed = !spool_append(writer->spool, bytes, size);
    return -writer->failed;
}

static void put(struct writer *writer, const char *text)
{
    put_bytes(text, strlen(text), writer);
}

static void put_json(struct writer *writer, const json_t *json)
{
    size_t flags = JSON_COMPACT | JSON_ENCODE_ANY;

    if ((!json || json_dump_callback(json, put_bytes, writer, flags) != 0) && !writer->failed)
        writer->failed = !fail_memory();
}

static void put_number(struct writer *writer, const char *before, uint64_t number)
{
    char text[48];

    snprintf(text, sizeof text, "%s%" PRIu64, before, number);
    put(writer, text);
}

static void put_tensor(struct writer *writer, const struct tensor *tensor, uint64_t offset)
{
    json_t *name = json_string(tensor->name);
    struct dims shape;

    put(writer, ",");
    put_json(writer, name);
    json_decref(name);
    put(writer, ":{\"dtype\":\"");
    for (const char *letter = tensor->type; *letter; letter++)
        put(writer, (char[]){(char)toupper((unsigned char)*letter), '\0'});
    put(writer, "\",\"shape\":[");
    dims_parse(tensor->shape, &shape);
    for (size_t i = 0; i < shape.rank; i++)
        put_number(writer, i ? "," : "", shape.sizes[i]);
    put_number(writer, "],\"data_offsets\":[", offset);
    put_number(writer, ",", offset + tensor->size);
    put(writer, "]}");
}

static bool put_header(struct writer *writer, struct source *spool)
{
    const struct arrangement *arrangement = &writer->output->arrangement;
    uint64_t offset = 0;

    writer->spool = spool;
    writer->length = 0;
    put(writer, "{\"" SAFETENSORS_METADATA "\":");
    put_json(writer, writer->metadata);
    for (size_t i = 0; i < arrangement->count; offset += arrangement->tensors[i++]->size)
        put_tensor(writer, arrangement->tensors[i], offset);
    put(writer, "}");
    while (!writer->failed && writer->length % WIDEST)
        put(writer, " ");
    return !writer->failed;
}

/* The length comes first, so the JSON is made twice rather than held in memory. */
static bool write_header(struct writer *writer)
{
    struct source *spool = writer->output->header;
    uint8_t length[LENGTH_SIZE];

    if (!put_header(writer, NULL))
        return false;
    if (writer->length > HEADER_LIMIT)
        return fail("the header would be past safetensors' limit of %d bytes", HEADER_LIMIT);
    store_le(length, sizeof length, writer->length);
    return spool_append(spool, length, sizeof length) && put_header(writer, spool);
}

bool safetensors_plan(struct model *model, struct output *output)
{
    struct writer writer = {.model = model, .output = output, .metadata = json_object()};
    struct tie_rules rules = {
        .compare = !output->estimating, .allows = allows_tie, .context = &writer};
    bool good = writer.metadata || fail_memory();

    for (size_t i = 0; good && i < model->count; i++)
        good = check_tensor(&model->tensors[i]) || fail_in(model->tensors[i].name);
    good =
        good && origins_each_container(&model->origins, keep_metadata, &writer) &&
        (json_object_get(writer.metadata, "format") || set_text(writer.metadata, "format", "pt")) &&
        (output->untie || (ties_find(model, &rules) && record_ties(&writer)));
    good = good && arrange(model, &output->arrangement) && write_header(&writer);
    json_decref(writer.metadata);
    return good;
}
