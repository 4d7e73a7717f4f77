/* The weight.bin of a Core ML package: a count, and for each blob a record and then its data, all
 * aligned to 64 bytes. Names and shapes are in the package's model.mlmodel, and not here. */
#include <inttypes.h>
#include <stdio.h>

#include "base/dtype.h"
#include "parts/parts.h"

enum { RECORD = 64, RECORD_TYPE = 4, RECORD_SIZE = 8, RECORD_OFFSET = 16, RECORD_SPARE_BITS = 24 };

#define SENTINEL "\xef\xbe\xad\xde"

static const char *const types[] = {NULL,  "f16", "f32", "u8",  "i8",      "bf16",
                                    "i16", "u16", "i4",  "u1",  "u2",      "u4",
                                    "u3",  "u6",  "i32", "u32", "f8_e4m3", "f8_e5m2"};

/* Returns where the next record is. */
static uint64_t add_blob(struct listing *listing, uint64_t at)
{
    struct container *container = &listing->container;
    uint64_t type = number_at(container, at + RECORD_TYPE, 4);
    char sentinel[4], name[32], dtype[16], shape[24];
    struct part part = {name, .dtype = type < LENGTH(types) && type ? types[type] : dtype,
                        .offset = number_at(container, at + RECORD_OFFSET, 8),
                        .bytes = number_at(container, at + RECORD_SIZE, 8)};

    bytes_at(container, at, sentinel, sizeof sentinel);
    if (memcmp(sentinel, SENTINEL, sizeof sentinel) != 0 || part.offset < at + RECORD)
        container_damage(container, "there is no blob at byte %" PRIu64, at);
    snprintf(name, sizeof name, "blob.%zu", listing->count);
    snprintf(dtype, sizeof dtype, "type%" PRIu64, type);
    unsigned bits = dtype_bits(part.dtype);
    if (bits) {
        uint64_t spare = bits < 8 ? number_at(container, at + RECORD_SPARE_BITS, 8) % 8 : 0;

        snprintf(shape, sizeof shape, "%" PRIu64, part.bytes ? (8 * part.bytes - spare) / bits : 0);
        part.shape = shape;
    }
    parts_add_filler(listing, filler_header, at, at + RECORD);
    parts_add(listing, part);
    return (part.offset + part.bytes + RECORD - 1) / RECORD * RECORD;
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    uint64_t count = number_at(container, 0, 4), at = RECORD;

    listing->alignment = RECORD;
    parts_add_filler(listing, filler_header, 0, RECORD);
    container_limit(container, count, PART_LIMIT, "parts");
    while (count-- && !container->failed)
        at = add_blob(listing, at);
}

static enum match recognize(struct span head)
{
    return span_has_at(head, 4, "\2\0\0\0", 4) && span_has_at(head, RECORD, SENTINEL, 4)
               ? MATCH_PROOF
               : MATCH_NONE;
}

const struct format format_coreml = {"Core ML weights", recognize, .list = list};
