/* Every conversion goes through f32, a few values at a time. */
#include "stats/convert.h"

#include <math.h>

#include "base/error.h"

enum { STEP = 512 }; /* values */

static bool is_bfloat(const struct float_type *type)
{
    return type->width == 2 && type->exponent_bits == 8;
}

/* If it is to be rounded again, an inexact result is made odd: the two roundings then equal one. */
KERNEL_BODY uint32_t f32_of_f64(uint64_t bits, bool round_to_odd)
{
    uint32_t sign = (uint32_t)(bits >> 63) << 31, payload = (uint32_t)(bits >> 29) & 0x7fffff;
    double value;

    memcpy(&value, &bits, sizeof value);
    if (isnan(value))
        return sign | FLOAT_INFINITY | (payload ? payload : 0x400000);
    float nearest = (float)value;
    uint32_t result = bits_of_float(nearest);
    return round_to_odd && nearest != value ? (result - (fabs((double)nearest) > fabs(value))) | 1
                                            : result;
}

/* Returns whether the finite values have stayed so. */
KERNEL_BODY bool load(const struct float_type *from, const uint8_t *bytes, size_t count,
                      bool round_to_odd, uint32_t *singles)
{
    bool fits = true;

    if (from->width == 8) {
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = load_le(bytes + 8 * i, 8);

            singles[i] = f32_of_f64(bits, round_to_odd);
            fits &= (singles[i] & INT32_MAX) != FLOAT_INFINITY || (bits >> 52 & 0x7ff) == 0x7ff;
        }
    } else if (from->width == 4) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            singles[i] = load_le32(bytes + 4 * i);
    } else if (is_bfloat(from)) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            singles[i] = (uint32_t)load_le16(bytes + 2 * i) << 16;
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            singles[i] = f32_of_f16(load_le16(bytes + 2 * i));
    }
    return fits;
}

/* Magnitudes are in the order of their bits. */
KERNEL_BODY int32_t largest_finite(const uint32_t *singles, size_t count)
{
    int32_t most = 0;

#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++) {
        int32_t size = (int32_t)(singles[i] & INT32_MAX);

        size &= -(size < FLOAT_INFINITY);
        most = MAX(most, size);
    }
    return most;
}

KERNEL_BODY bool store(const uint32_t *singles, size_t count, const struct float_type *to,
                       uint8_t *bytes)
{
    if (to->width == 4) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            store_le32(bytes + 4 * i, singles[i]);
        return true;
    }
    uint32_t largest = (uint32_t)largest_finite(singles, count);
    if (is_bfloat(to)) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            store_le16(bytes + 2 * i, (uint16_t)bf16_of_f32(singles[i]));
        return bf16_of_f32(largest) != BFLOAT_INFINITY;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        store_le16(bytes + 2 * i, (uint16_t)f16_of_f32(singles[i]));
    return f16_of_f32(largest) != HALF_INFINITY;
}

KERNEL_BODY bool to_floats(const struct float_type *from, const uint8_t *bytes, size_t count,
                           const struct float_type *to, uint8_t *converted)
{
    uint32_t singles[STEP];
    bool fits = true;

    for (size_t at = 0; at < count; at += STEP) {
        size_t size = MIN(STEP, count - at);

        fits &= load(from, bytes + at * from->width, size, to->width < 4, singles);
        fits &= store(singles, size, to, converted + at * to->width);
    }
    return fits;
}

FOR_AVX2 static bool to_floats_avx2(const struct float_type *from, const uint8_t *bytes,
                                    size_t count, const struct float_type *to, uint8_t *converted)
{
    return to_floats(from, bytes, count, to, converted);
}

bool convert_floats(const struct float_type *from, const void *values, size_t count,
                    const struct float_type *to, void *converted)
{
    return machine_has_avx2() ? to_floats_avx2(from, values, count, to, converted)
                              : to_floats(from, values, count, to, converted);
}

/* The first value of the largest magnitude. As signed integers the bits of the largest positive
 * float are highest, and as unsigned ones those of the most negative. */
KERNEL_BODY float block_extreme(const uint32_t bits[QUANT_BLOCK])
{
    uint32_t negative = UINT32_C(1) << 31;
    int32_t positive = 0;
    int first = 0;

    for (int i = 0; i < QUANT_BLOCK; i++) {
        positive = MAX(positive, (int32_t)bits[i]);
        negative = MAX(negative, bits[i]);
    }
    int32_t depth = (int32_t)(negative & INT32_MAX);
    if (positive != depth)
        return float_of_bits(positive > depth ? (uint32_t)positive : negative);
    while ((int32_t)(bits[first] & INT32_MAX) != depth)
        first++;
    return float_of_bits(bits[first]);
}

/* As ggml's reference code, in single precision. Where the scale has no finite inverse, that code
 * converts infinities to integers, which gives codes of 0. */
KERNEL_BODY bool to_block(const uint32_t singles[QUANT_BLOCK], unsigned bits, uint8_t *block)
{
    float extreme = block_extreme(singles), scale = bits == 8 ? fabsf(extreme) / 127 : extreme / -8;
    float inverse = scale != 0 ? 1 / scale : 0;
    uint8_t *packed = block + QUANT_SCALE_BYTES, codes[QUANT_BLOCK];
    bool fits = fabsf(scale) < 65520; /* the least that rounds to an infinite f16 */

    store_le16(block, (uint16_t)f16_of_f32(bits_of_float(scale)));
    if (!fits || isinf(inverse)) {
        memset(packed, 0, QUANT_BLOCK * bits / 8);
    } else if (bits == 8) {
#pragma omp simd
        for (int i = 0; i < QUANT_BLOCK; i++) {
            float value = float_of_bits(singles[i]);

            /* Adding the largest float under a half, and truncating, is roundf. */
            packed[i] = (uint8_t)(int32_t)(value * inverse + copysignf(0x1.fffffep-2f, value));
        }
    } else {
#pragma omp simd
        for (int i = 0; i < QUANT_BLOCK; i++) {
            int32_t code = (int32_t)(float_of_bits(singles[i]) * inverse + 8.5f);

            codes[i] = (uint8_t)MIN(code, 15);
        }
#pragma omp simd
        for (int i = 0; i < QUANT_BLOCK / 2; i++)
            packed[i] = (uint8_t)(codes[i] | codes[i + QUANT_BLOCK / 2] << 4);
    }
    return fits;
}

KERNEL_BODY bool to_blocks(const struct float_type *from, const uint8_t *bytes, size_t count,
                           unsigned bits, uint8_t *blocks)
{
    uint32_t singles[STEP];
    bool fits = true;

    for (size_t at = 0; at < count; at += STEP) {
        size_t size = MIN(STEP, count - at);

        fits &= load(from, bytes + at * from->width, size, false, singles);
        for (size_t i = 0; i + QUANT_BLOCK <= size; i += QUANT_BLOCK) {
            fits &= to_block(singles + i, bits, blocks);
            blocks += quant_block_bytes(bits);
        }
    }
    return fits;
}

FOR_AVX2 static bool to_blocks_avx2(const struct float_type *from, const uint8_t *bytes,
                                    size_t count, unsigned bits, uint8_t *blocks)
{
    return to_blocks(from, bytes, count, bits, blocks);
}

bool convert_to_blocks(const struct float_type *from, const void *values, size_t count,
                       unsigned bits, void *blocks)
{
    return machine_has_avx2() ? to_blocks_avx2(from, values, count, bits, blocks)
                              : to_blocks(from, values, count, bits, blocks);
}

KERNEL_BODY void from_blocks(unsigned bits, const uint8_t *block, size_t count, float *values)
{
    for (size_t at = 0; at < count; at += QUANT_BLOCK, block += quant_block_bytes(bits)) {
        const uint8_t *packed = block + QUANT_SCALE_BYTES;
        float scale = float_of_bits(f32_of_f16(load_le16(block))), *own = values + at;

        if (bits == 8) {
#pragma omp simd
            for (int i = 0; i < QUANT_BLOCK; i++)
                own[i] = (float)(int8_t)packed[i] * scale;
            continue;
        }
#pragma omp simd
        for (int i = 0; i < QUANT_BLOCK / 2; i++) {
            own[i] = (float)((packed[i] & 15) - 8) * scale;
            own[i + QUANT_BLOCK / 2] = (float)((packed[i] >> 4) - 8) * scale;
        }
    }
}

FOR_AVX2 static void from_blocks_avx2(unsigned bits, const uint8_t *blocks, size_t count,
                                      float *values)
{
    from_blocks(bits, blocks, count, values);
}

void convert_from_blocks(unsigned bits, const void *blocks, size_t count, float *values)
{
    if (machine_has_avx2())
        from_blocks_avx2(bits, blocks, count, values);
    else
        from_blocks(bits, blocks, count, values);
}
