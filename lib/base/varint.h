/* LEB128 varints, as in Protocol Buffers: seven bits per byte, the lowest first. */
#ifndef BASE_VARINT_H
#define BASE_VARINT_H

#include "base/buffer.h"

enum { LONGEST_VARINT = 10 };

/* A varint that is being read. Starts zeroed. */
struct varint {
    uint64_t value;
    unsigned length;
};

/* Adds a byte, and returns whether it was the last. Give it no more than LONGEST_VARINT. */
static inline bool varint_add_byte(struct varint *varint, uint8_t byte)
{
    varint->value |= (uint64_t)(byte & 0x7f) << 7 * varint->length++;
    return byte < 0x80;
}

/* Returns false, with no cause, if the bytes end first or the varint is too long. */
bool varint_take(struct span *bytes, uint64_t *value);
bool varint_append(struct buffer *buffer, uint64_t value);

#endif
