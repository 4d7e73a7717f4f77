/* GGUF, versions 1 to 3: metadata, a table of tensors, and their aligned data. */
#include "parts/model/gguf.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/byteorder.h"
#include "parts/parts.h"

enum { VALUE_LIMIT = 20000000 };

/* A quantized type packs `values` into blocks of `bytes`. The sizes are those of ggml's own
 * structs. */
static const struct tensor_type {
    const char *name;
    uint16_t values, bytes;
} types[] = {
    [0] = {"f32", 1, 4},         [1] = {"f16", 1, 2},         [2] = {"q4_0", 32, 18},
    [3] = {"q4_1", 32, 20},      [6] = {"q5_0", 32, 22},      [7] = {"q5_1", 32, 24},
    [8] = {"q8_0", 32, 34},      [9] = {"q8_1", 32, 36},      [10] = {"q2_k", 256, 84},
    [11] = {"q3_k", 256, 110},   [12] = {"q4_k", 256, 144},   [13] = {"q5_k", 256, 176},
    [14] = {"q6_k", 256, 210},   [15] = {"q8_k", 256, 292},   [16] = {"iq2_xxs", 256, 66},
    [17] = {"iq2_xs", 256, 74},  [18] = {"iq3_xxs", 256, 98}, [19] = {"iq1_s", 256, 50},
    [20] = {"iq4_nl", 32, 18},   [21] = {"iq3_s", 256, 110},  [22] = {"iq2_s", 256, 82},
    [23] = {"iq4_xs", 256, 136}, [24] = {"i8", 1, 1},         [25] = {"i16", 1, 2},
    [26] = {"i32", 1, 4},        [27] = {"i64", 1, 8},        [28] = {"f64", 1, 8},
    [29] = {"iq1_m", 256, 56},   [30] = {"bf16", 1, 2},       [34] = {"tq1_0", 256, 54},
    [35] = {"tq2_0", 256, 66},   [39] = {"mxfp4", 32, 17},    [40] = {"nvfp4", 64, 36},
    [41] = {"q1_0", 128, 18},
};

int64_t gguf_type_number(const char *dtype)
{
    for (size_t i = 0; i < LENGTH(types); i++)
        if (types[i].name && strcmp(types[i].name, dtype) == 0)
            return (int64_t)i;
    return strncmp(dtype, "type", 4) == 0 ? (uint32_t)strtoul(dtype + 4, NULL, 10) : INT64_C(-1);
}

uint64_t gguf_next_number(struct gguf_reader *reader, size_t size)
{
    reader->at += size;
    return number_at(reader->container, reader->at - size, size);
}

struct gguf_reader gguf_start(struct container *container)
{
    struct gguf_reader reader = {container, .at = 4};

    /* A big-endian file has the same magic, so its version looks enormous. */
    container->big_endian = false;
    container->big_endian = number_at(container, reader.at, 4) > UINT16_MAX;
    uint64_t version = gguf_next_number(&reader, 4);
    if (!container->failed && version > 3)
        container_check(container,
                        fail("is GGUF of version %" PRIu64 ", and we read 1 to 3", version));
    reader.count_size = version == 1 ? 4 : 8;
    return reader;
}

size_t gguf_value_size(struct container *container, uint64_t type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

    if (type < LENGTH(sizes))
        return sizes[type];
    container_damage(container, "its metadata has the unknown type %" PRIu64, type);
    return 0;
}

static uint64_t next_count(struct gguf_reader *reader)
{
    return gguf_next_number(reader, reader->count_size);
}

static void skip_bytes(struct gguf_reader *reader, uint64_t size)
{
    if (container_holds(reader->container, reader->at, size, "a value"))
        reader->at += size;
}

static const char *next_name(struct gguf_reader *reader)
{
    uint64_t size = next_count(reader), start = reader->at;

    skip_bytes(reader, size);
    return text_at(reader->container, start, size);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_LIMIT */
static void skip_values(struct gguf_reader *reader, uint64_t type, uint64_t count, unsigned depth)
{
    struct container *container = reader->container;
    size_t size = gguf_value_size(container, type);

    if (size) {
        skip_bytes(reader, count > UINT64_MAX / 8 ? UINT64_MAX : count * size);
        return;
    }
    reader->values += MIN(count, INT64_MAX);
    container_limit(container, reader->values, VALUE_LIMIT, "strings and arrays in its metadata");
    container_limit(container, depth, NESTING_LIMIT, "levels of nesting");
    while (count-- && !container->failed) {
        if (type == GGUF_STRING) {
            skip_bytes(reader, next_count(reader));
        } else {
            uint64_t inner = gguf_next_number(reader, 4);

            skip_values(reader, inner, next_count(reader), depth + 1);
        }
    }
}

/* Returns the alignment. */
static uint64_t read_metadata(struct gguf_reader *reader, struct listing *listing, uint64_t count)
{
    struct container *container = reader->container;
    uint64_t alignment = GGUF_DEFAULT_ALIGNMENT;

    container_limit(container, count, VALUE_LIMIT, "metadata keys");
    while (count-- && !container->failed) {
        uint64_t start = reader->at;
        const char *key = next_name(reader);
        bool aligns = strcmp(key, "general.alignment") == 0;
        uint64_t type = gguf_next_number(reader, 4);

        if (aligns && (type != GGUF_U32 || !(alignment = number_at(container, reader->at, 4))))
            container_damage(container, "general.alignment is not a positive uint32");
        if (type == GGUF_U16 && strcmp(key, "split.no") == 0)
            listing->split_number = (uint32_t)number_at(container, reader->at, 2);
        if (type == GGUF_U16 && strcmp(key, "split.count") == 0)
            listing->split_count = (uint32_t)number_at(container, reader->at, 2);
        skip_values(reader, type, 1, 0);
        if (listing->detailed && reader->at - start >= LARGE_PART)
            parts_add_metadata(listing, key, start, reader->at - start);
    }
    return MAX(alignment, 1);
}

/* The size is left UNKNOWN for a type that is newer than this table. */
static void read_tensor(struct gguf_reader *reader, struct listing *listing)
{
    struct container *container = reader->container;
    struct part part = {.name = next_name(reader)};
    struct dimensions dimensions = {0};
    char dtype[32];

    for (uint64_t rank = gguf_next_number(reader, 4); rank && !container->failed; rank--)
        dimensions_add(container, &dimensions, next_count(reader));
    if (listing->detailed)
        dimensions_reverse(&dimensions);
    uint64_t number = gguf_next_number(reader, 4), values = dimensions_bytes(&dimensions, 8),
             size = UNKNOWN;
    struct tensor_type type = number < LENGTH(types) ? types[number] : (struct tensor_type){0};
    if (type.name)
        snprintf(dtype, sizeof dtype, "%s%s", type.name,
                 container->big_endian && type.values == 1 && type.bytes > 1 ? "be" : "");
    else
        snprintf(dtype, sizeof dtype, "type%" PRIu64, number);
    if (type.values && (values == UNKNOWN || values % type.values))
        container_damage(container, "the shape of %.200s does not fit its type", part.name);
    else if (type.values || !values)
        size = values / MAX(type.values, 1) * type.bytes;

    /* Where the data starts is known only after the last tensor, so for now it lies nowhere. */
    part.dtype = dtype;
    part.shape = dimensions_text(&dimensions);
    part.place = gguf_next_number(reader, 8);
    if (parts_add(listing, part))
        listing_part(listing, listing->count - 1)->bytes = size;
}

static void place_tensors(struct listing *listing, uint64_t data)
{
    struct container *container = &listing->container;
    uint64_t next = container->size;

    for (size_t i = 0; i < listing->count; i++) {
        struct part *part = listing_part(listing, i);

        if (!part->overhead)
            part->offset = data + MIN(part->place, INT64_MAX);
        /* A writer need not pad the file up to an empty tensor. */
        if (!part->bytes && part->offset - container->size < listing->alignment)
            part->offset = container->size;
    }
    listing_sort(listing);
    for (size_t i = listing->count; i-- > 0; next = listing_part(listing, i)->offset) {
        struct part *part = listing_part(listing, i);

        if (part->bytes == UNKNOWN)
            part->bytes = next - MIN(part->offset, next);
        part->unpacked = part->bytes;
        container_holds(container, part->offset, part->bytes, part->name);
    }
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct gguf_reader reader = gguf_start(container);
    uint64_t tensors = next_count(&reader);

    container_limit(container, tensors, PART_LIMIT, "parts");
    uint64_t alignment = listing->alignment = read_metadata(&reader, listing, next_count(&reader));
    while (tensors-- && !container->failed)
        read_tensor(&reader, listing);
    parts_add_filler(listing, filler_header, 0, reader.at);
    place_tensors(listing, (reader.at + alignment - 1) / alignment * alignment);
}

/* The version tells it from a text that starts with the word. */
static enum match recognize(struct span head)
{
    uint64_t version =
        head.size < 8 ? 1 : MIN(load_le(head.bytes + 4, 4), load_be(head.bytes + 4, 4));

    return span_starts_with(head, "GGUF", 4) && version && version < 256 ? MATCH_MAGIC : MATCH_NONE;
}

const struct format format_gguf = {"GGUF", recognize, .list = list};
