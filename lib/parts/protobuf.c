#include "parts/protobuf.h"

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

    *field =
        (struct field){.number = tag >> 3, .delimited = type == DELIMITED, .body.at = message->at};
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
