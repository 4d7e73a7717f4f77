/* The raw bits of a group of floats, in planes of 8, 4, 2 and 1 bits, which vectors move at once.
 */
#ifndef WPK_CODINGS_PLANES_H
#define WPK_CODINGS_PLANES_H

#include <string.h>

#include "base/bits.h"
#include "base/byteorder.h"
#include "base/machine.h"

enum { GROUP = 128, RAW_BYTES = 3 };

/* The bytes of each value, the lowest first. */
struct raw_group {
    uint8_t bytes[RAW_BYTES][GROUP];
};

KERNEL_BODY size_t plane_size(size_t count, unsigned bits)
{
    return (count * bits + 7) / 8;
}

KERNEL_BODY size_t planes_size(size_t count, unsigned width)
{
    return width / 8 * count + plane_size(count, width & 4) + plane_size(count, width & 2) +
           plane_size(count, width & 1);
}

/* Byte i of a plane of n bytes has the values i, i + n, i + 2n and so on. Those past `count` are 0.
 * It has their bits from `lowest` on. */
KERNEL_BODY uint8_t *plane_put(uint8_t *restrict out, const uint8_t *restrict values, size_t count,
                               unsigned bits, unsigned lowest)
{
    size_t size = plane_size(count, bits), step = count == GROUP ? 8 : 1;
    uint64_t mask = ((1u << bits) - 1) * EACH_BYTE;
    unsigned places = 8 / bits;

    /* A word at a time, as vectors have no shifts of bytes. */
#pragma omp simd
    for (size_t i = 0; i < size / step; i++) {
        uint64_t word = 0;

#pragma GCC unroll 8
        for (unsigned place = 0; place < places; place++)
            word |= (load_le(values + place * size + i * step, step) >> lowest & mask)
                    << place * bits;
        store_le(out + i * step, step, word);
    }
    return out + size;
}

KERNEL_BODY uint8_t *planes_put(uint8_t *out, struct raw_group *raw, size_t count, unsigned width)
{
    for (size_t i = 0; i < width / 8; i++, out += count)
        memcpy(out, raw->bytes[i], count);
    uint8_t *top = raw->bytes[width / 8];
    if (count < GROUP)
        memset(top + count, 0, GROUP - count);
    out = width & 4 ? plane_put(out, top, count, 4, 0) : out;
    out = width & 2 ? plane_put(out, top, count, 2, width & 4) : out;
    return width & 1 ? plane_put(out, top, count, 1, width & 6) : out;
}

/* The new bits go below those that the values have, if they have any. */
KERNEL_BODY void plane_get(const uint8_t *restrict in, uint8_t *restrict values, size_t count,
                           unsigned bits, bool first)
{
    size_t size = plane_size(count, bits);

    /* A word at a time, as compilers do not make vectors of the loop over bytes. */
    if (count == GROUP) {
        uint64_t mask = ((1u << bits) - 1) * EACH_BYTE;
        unsigned places = 8 / bits;

#pragma GCC unroll 8
        for (unsigned place = 0; place < places; place++, values += size)
#pragma omp simd
            for (size_t i = 0; i < size / 8; i++)
                store_le(values + 8 * i, 8,
                         (first ? 0 : load_le(values + 8 * i, 8) << bits) |
                             (load_le(in + 8 * i, 8) >> place * bits & mask));
        return;
    }
    for (unsigned place = 0; place < 8 / bits; place++, values += size)
        for (size_t i = 0; i < size; i++)
            values[i] = (uint8_t)((unsigned)values[i] << bits |
                                  (in[i] >> place * bits & ((1u << bits) - 1)));
}

/* Points `bytes` at the planes in place, at `top`, or at zeros. */
KERNEL_BODY void planes_get(const uint8_t *in, size_t count, unsigned width, uint8_t top[GROUP],
                            const uint8_t *bytes[RAW_BYTES])
{
    static const uint8_t zeros[GROUP];
    const uint8_t *fours = in + width / 8 * count, *twos = fours + plane_size(count, width & 4);

    for (size_t i = 0; i < RAW_BYTES; i++)
        bytes[i] = i < width / 8 ? in + i * count : i == width / 8 && width % 8 ? top : zeros;
    if (count < GROUP)
        memset(top, 0, GROUP);
    if (width & 1)
        plane_get(twos + plane_size(count, width & 2), top, count, 1, true);
    if (width % 4 == 3)
        plane_get(twos, top, count, 2, false);
    else if (width & 2)
        plane_get(twos, top, count, 2, true);
    if (width % 8 > 4)
        plane_get(fours, top, count, 4, false);
    else if (width & 4)
        plane_get(fours, top, count, 4, true);
}

#endif
