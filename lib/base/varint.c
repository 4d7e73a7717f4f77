#include "base/varint.h"

bool varint_take(struct span *bytes, uint64_t *value)
{
    struct varint varint = {0};
    bool complete = false;

    for (; !complete && bytes->size && varint.length < LONGEST_VARINT; span_skip(bytes, 1))
        complete = varint_add_byte(&varint, *bytes->bytes);
    *value = varint.value;
    return complete;
}

bool varint_append(struct buffer *buffer, uint64_t value)
{
    uint8_t bytes[LONGEST_VARINT];
    size_t size = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    return buffer_append(buffer, bytes, size);
}
