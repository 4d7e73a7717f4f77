/* ggml's q8_0 and q4_0. */
#include "stats/convert.h"

#include <math.h>

#include "base/error.h"

enum { STEP = 16 * QUANT_BLOCK }; /* values */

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
    const struct float_type *single = &float_types[FLOAT_F32];
    uint32_t singles[STEP];
    bool fits = true;

    for (size_t at = 0; at < count; at += STEP) {
        size_t size = MIN(STEP, count - at);

        fits &= convert_floats(from, bytes + at * from->width, size, single, singles);
        for (size_t i = 0; i < size; i++)
            singles[i] = load_le32(&singles[i]);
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
