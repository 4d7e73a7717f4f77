/* Unsigned integers of up to eight bytes, in either byte order. With a constant size, each is one
 * load or store. */
#ifndef BASE_BYTEORDER_H
#define BASE_BYTEORDER_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define LITTLE_ENDIAN_64(value) __builtin_bswap64(value)
#else
#define LITTLE_ENDIAN_64(value) (value)
#endif

static inline uint64_t load_le(const void *bytes, size_t size)
{
    uint64_t value = 0;

    if (size)
        memcpy(&value, bytes, size);
    return LITTLE_ENDIAN_64(value);
}

/* In a loop, the compiler makes vectors of these four. */
static inline uint16_t load_le16(const void *bytes)
{
    uint16_t value;

    memcpy(&value, bytes, sizeof value);
    return LITTLE_ENDIAN_64(1) == 1 ? value : __builtin_bswap16(value);
}

static inline uint32_t load_le32(const void *bytes)
{
    uint32_t value;

    memcpy(&value, bytes, sizeof value);
    return LITTLE_ENDIAN_64(1) == 1 ? value : __builtin_bswap32(value);
}

static inline void store_le16(void *bytes, uint16_t value)
{
    value = load_le16(&value);
    memcpy(bytes, &value, sizeof value);
}

static inline void store_le32(void *bytes, uint32_t value)
{
    value = load_le32(&value);
    memcpy(bytes, &value, sizeof value);
}

static inline float float_of_bits(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of_float(float value)
{
    uint32_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline void store_le(void *bytes, size_t size, uint64_t value)
{
    value = LITTLE_ENDIAN_64(value);
    memcpy(bytes, &value, size);
}

static inline uint64_t load_be(const void *bytes, size_t size)
{
    return size ? __builtin_bswap64(load_le(bytes, size)) >> (64 - 8 * size) : 0;
}

#endif
