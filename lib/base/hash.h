/* Hashes and repeatable random numbers. They are the same on every machine. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/byteorder.h"

/* 2^64 over the golden ratio. Multiplying by it mixes every bit into the high ones. */
#define HASH_GOLDEN 0x9e3779b97f4a7c15

/* Random bits for any counter. */
static inline uint64_t splitmix64(uint64_t value)
{
    value = (value + 1) * HASH_GOLDEN;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* Adds a value to a hash, whose high bits alone are well mixed. The .tpk format depends on it. */
static inline uint64_t hash_add(uint64_t hash, uint64_t value)
{
    return ((hash ^ hash >> 32) + value + 1) * HASH_GOLDEN;
}

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t hash = splitmix64(size);

    for (; size >= 8; size -= 8, at += 8)
        hash = hash_add(hash, load_le(at, 8));
    return splitmix64(hash_add(hash, load_le(at, size)));
}

#endif
