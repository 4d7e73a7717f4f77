/* Fields of up to 32 bits, from the lowest bit of each byte. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include "base/buffer.h"
#include "base/byteorder.h"
#include "base/error.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* The lowest bit of each byte of a word, as one byte. */
static inline uint8_t low_bit_of_each(uint64_t word)
{
    return (uint8_t)((word & EACH_BYTE) * UINT64_C(0x0102040810204080) >> 56);
}

/* It needs 8 bytes of room past what it writes. */
struct bit_writer {
    uint8_t *at;
    uint64_t pending;
    unsigned count;
};

static inline void bits_put(struct bit_writer *writer, uint64_t value, unsigned count)
{
    writer->pending |= value << writer->count;
    writer->count += count;
    store_le(writer->at, 8, writer->pending);
    writer->at += writer->count / 8;
    writer->pending >>= writer->count / 8 * 8;
    writer->count %= 8;
}

static inline uint8_t *bits_end(const struct bit_writer *writer)
{
    return writer->at + (writer->count > 0);
}

/* Past the end it reads zeros; bits_finish tells. */
struct bit_reader {
    struct span bytes;
    size_t position;
};

static inline uint32_t bits_peek(const struct bit_reader *reader)
{
    size_t at = MIN(reader->position / 8, reader->bytes.size), left = reader->bytes.size - at;
    uint64_t word =
        left >= 8 ? load_le(reader->bytes.bytes + at, 8) : load_le(reader->bytes.bytes + at, left);

    return (uint32_t)(word >> reader->position % 8);
}

static inline uint32_t bits_get(struct bit_reader *reader, unsigned count)
{
    uint32_t bits = bits_peek(reader) & (uint32_t)((UINT64_C(1) << count) - 1);

    reader->position += count;
    return bits;
}

/* Gives the bytes after the last that was read, if that was there. */
static inline bool bits_finish(const struct bit_reader *reader, struct span *rest)
{
    *rest = reader->bytes;
    if ((reader->position + 7) / 8 > rest->size)
        return false;
    span_skip(rest, (reader->position + 7) / 8);
    return true;
}

#endif
