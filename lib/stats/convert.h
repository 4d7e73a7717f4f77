/* Floats from one type to another, and to ggml's blocks. All round to the nearest, ties to even.
 * A NaN keeps its sign and as much of its payload as fits. */
#ifndef STATS_CONVERT_H
#define STATS_CONVERT_H

#include "base/byteorder.h"
#include "base/machine.h"
#include "stats/floats.h"

enum { FLOAT_INFINITY = 0x7f800000, HALF_INFINITY = 0x7c00, BFLOAT_INFINITY = 0x7f80 };

/* These three take and give bits, and have no branch, so that a loop over them becomes vectors. */

/* An f16 subnormal is first given the hidden bit, whose value is then subtracted. */
KERNEL_BODY uint32_t f32_of_f16(uint32_t half)
{
    uint32_t exponent = half & HALF_INFINITY, normal = ((half & 0x7fff) << 13) + (112u << 23);
    uint32_t subnormal = bits_of_float(float_of_bits(normal + (1u << 23)) - 0x1p-14f);
    uint32_t is_subnormal = -(uint32_t)(exponent == 0);

    normal += exponent == HALF_INFINITY ? 112u << 23 : 0;
    return (half & 0x8000) << 16 | (subnormal & is_subnormal) | (normal & ~is_subnormal);
}

/* Adding a half rounds a value below 2^-14 to f16's subnormal step, which is that sum's last bit.
 */
KERNEL_BODY uint32_t f16_of_f32(uint32_t bits)
{
    int32_t size = (int32_t)(bits & INT32_MAX), payload = size >> 13 & 0x3ff;
    int32_t normal = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    int32_t subnormal =
        (int32_t)(bits_of_float(float_of_bits((uint32_t)size) + 0.5f) - (126u << 23));
    int32_t is_subnormal = -(size < 113 << 23), is_nan = -(size > FLOAT_INFINITY);

    normal = normal < HALF_INFINITY ? normal : HALF_INFINITY;
    normal |= is_nan & (payload ? payload : 0x200);
    return (bits >> 16 & 0x8000) |
           (uint32_t)((subnormal & is_subnormal) | (normal & ~is_subnormal));
}

KERNEL_BODY uint32_t bf16_of_f32(uint32_t bits)
{
    uint32_t high = bits >> 16, nan = high | (high & 0x7f ? 0 : 0x40);

    return (int32_t)(bits & INT32_MAX) > FLOAT_INFINITY ? nan : (bits + 0x7fff + (high & 1)) >> 16;
}

/* Converts little-endian values of f16, bf16, f32 or f64 to one of the first three. Returns false,
 * with no cause, if a finite value has become infinite. The two may not overlap. */
bool convert_floats(const struct float_type *from, const void *values, size_t count,
                    const struct float_type *to, void *converted);

/* ggml's q8_0 and q4_0: an f16 scale, and 32 codes of 8 or 4 bits. */
enum { QUANT_BLOCK = 32, QUANT_SCALE_BYTES = 2 };

static inline size_t quant_block_bytes(unsigned bits)
{
    return QUANT_SCALE_BYTES + QUANT_BLOCK * bits / 8;
}

/* `count` is a multiple of QUANT_BLOCK. Returns false, with no cause, if a value is not finite or a
 * scale overflows. */
bool convert_to_blocks(const struct float_type *from, const void *values, size_t count,
                       unsigned bits, void *blocks);

/* The values that the blocks stand for, which a float holds exactly. */
void convert_from_blocks(unsigned bits, const void *blocks, size_t count, float *values);

#endif
