#include "parts/encoding/protobuf.h"

#include <inttypes.h>

#include "base/varint.h"

enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 };

uint64_t protobuf_varint(struct container *container, struct region *region)
{
    struct varint varint = {0};

    while (varint.length < LONGEST_VARINT && region->at < region->end)
        if (varint_add_byte(&varint, (uint8_t)number_at(container, region->at++, 1)))
            return varint.value;
    container_damage(container, "a number before byte %" PRIu64 " is truncated or too long",
                     region->at);
    return 0;
}

bool protobuf_field(struct container *container, struct region *message, struct field *field)
{
    if (message->at >= message->end || container->failed)
        return false;
    uint64_t start = message->at, tag = protobuf_varint(container, message), type = tag & 7;
    uint64_t size = type == DELIMITED ? protobuf_varint(container, message)
                    : type == FIXED64 ? 8
                    : type == FIXED32 ? 4
                                      : 0;

    *field = (struct field){start, .number = tag >> 3, .delimited = type == DELIMITED,
                            .body.at = message->at};
    if (type == VARINT)
        field->value = protobuf_varint(container, message);
    if (!field->number || (type > DELIMITED && type != FIXED32))
        return damaged(container, "byte %" PRIu64 " does not start a field", start);
    if (!container_holds(container, message->at, size, "a field"))
        return false;
    if (size > message->end - message->at)
        return damaged(container, "the field at byte %" PRIu64 " is longer than its message",
                       start);
    field->body.end = message->at += size;
    return true;
}

struct packer {
    struct sink sink;
    unsigned bits; /* of a value; 0 if the bytes are not varints */
    struct varint varint;
    unsigned pending, held; /* bits that do not fill a byte, and how many */
    size_t size;
    uint8_t bytes[4096];
};

static bool flush(struct packer *packer)
{
    size_t size = packer->size;

    packer->size = 0;
    return sink_write(packer->sink, packer->bytes, size);
}

static bool pack_value(struct packer *packer, uint64_t value, unsigned bits)
{
    for (unsigned step; bits; bits -= step, value >>= step) {
        step = MIN(bits, 8 - packer->held);
        packer->pending |= (unsigned)(value & ((1u << step) - 1)) << packer->held;
        packer->held = (packer->held + step) % 8;
        if (packer->held)
            continue;
        packer->bytes[packer->size++] = (uint8_t)packer->pending;
        packer->pending = 0;
    }
    return packer->size + 8 < sizeof packer->bytes || flush(packer);
}

static bool pack_region(struct container *container, struct region region, struct packer *packer)
{
    uint8_t block[4096];

    for (size_t size; (size = (size_t)MIN(sizeof block, region.end - region.at));
         region.at += size) {
        if (!bytes_at(container, region.at, block, size))
            return false;
        for (size_t i = 0; i < size; i++) {
            if (packer->varint.length == LONGEST_VARINT)
                return fail_damaged("a varint is too long");
            if (packer->bits && !varint_add_byte(&packer->varint, block[i]))
                continue;
            if (packer->bits ? !pack_value(packer, packer->varint.value, packer->bits)
                             : !pack_value(packer, block[i], 8))
                return false;
            packer->varint = (struct varint){0};
        }
    }
    return true;
}

bool protobuf_extract(struct container *container, const struct part *part, struct sink sink)
{
    struct packer packer = {sink, .bits = part->bits};
    struct region region = {part->offset, part->offset + part->bytes};
    bool packed = strcmp(part->method, "varint") == 0;
    bool good = !packed || pack_region(container, region, &packer);

    for (struct field field; good && !packed && protobuf_field(container, &region, &field);)
        good = field.number != part->field || pack_region(container, field.body, &packer);
    return good && !container->failed && pack_value(&packer, 0, -packer.held % 8) && flush(&packer);
}
