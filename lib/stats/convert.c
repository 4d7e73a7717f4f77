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

/* To little-endian f32. Returns whether the finite values have stayed so. */
KERNEL_BODY bool load(const struct float_type *from, const uint8_t *bytes, size_t count,
                      bool round_to_odd, uint8_t *singles)
{
    bool fits = true;

    if (from->width == 8) {
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = load_le(bytes + 8 * i, 8);
            uint32_t single = f32_of_f64(bits, round_to_odd);

            store_le32(singles + 4 * i, single);
            fits &= (single & INT32_MAX) != FLOAT_INFINITY || (bits >> 52 & 0x7ff) == 0x7ff;
        }
    } else if (from->width == 4) {
        memcpy(singles, bytes, 4 * count);
    } else if (is_bfloat(from)) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            store_le32(singles + 4 * i, (uint32_t)load_le16(bytes + 2 * i) << 16);
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            store_le32(singles + 4 * i, f32_of_f16(load_le16(bytes + 2 * i)));
    }
    return fits;
}

/* Magnitudes are in the order of their bits. */
KERNEL_BODY uint32_t largest_finite(const uint8_t *singles, size_t count)
{
    int32_t most = 0;

#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++) {
        int32_t size = (int32_t)(load_le32(singles + 4 * i) & INT32_MAX);

        size &= -(size < FLOAT_INFINITY);
        most = MAX(most, size);
    }
    return (uint32_t)most;
}

KERNEL_BODY bool narrow(const uint8_t *singles, size_t count, const struct float_type *to,
                        uint8_t *bytes)
{
    if (is_bfloat(to)) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            store_le16(bytes + 2 * i, (uint16_t)bf16_of_f32(load_le32(singles + 4 * i)));
        return bf16_of_f32(largest_finite(singles, count)) != BFLOAT_INFINITY;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        store_le16(bytes + 2 * i, (uint16_t)f16_of_f32(load_le32(singles + 4 * i)));
    return f16_of_f32(largest_finite(singles, count)) != HALF_INFINITY;
}

#if X86_KERNELS
#include <immintrin.h>

/* Every CPU with AVX2 has F16C. */
#define FOR_F16C __attribute__((target("avx2,f16c")))

/* These two take a multiple of 16 values. They return false, and leave the work to their plain
 * twins, if a result is not finite. */
FOR_F16C static bool narrow_avx2(const uint8_t *singles, size_t count, const struct float_type *to,
                                 uint8_t *bytes)
{
    const bool bfloat = is_bfloat(to);
    const __m256i magnitude = _mm256_set1_epi32(INT32_MAX), below_half = _mm256_set1_epi32(0x7fff);
    __m256i most = _mm256_setzero_si256(), bits[2];

    for (size_t at = 0; at < count; at += 16) {
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            bits[i] = _mm256_loadu_si256((const void *)(singles + 4 * (at + 8 * i)));
            most = _mm256_max_epi32(most, _mm256_and_si256(bits[i], magnitude));
            if (bfloat) {
                __m256i odd = _mm256_srli_epi32(_mm256_slli_epi32(bits[i], 15), 31);

                bits[i] = _mm256_srli_epi32(
                    _mm256_add_epi32(_mm256_add_epi32(bits[i], below_half), odd), 16);
            } else {
                _mm_storeu_si128(
                    (void *)(bytes + 2 * (at + 8 * i)),
                    _mm256_cvtps_ph(_mm256_castsi256_ps(bits[i]), _MM_FROUND_TO_NEAREST_INT));
            }
        }
        if (bfloat)
            _mm256_storeu_si256(
                (void *)(bytes + 2 * at),
                _mm256_permute4x64_epi64(_mm256_packus_epi32(bits[0], bits[1]), 0xd8));
    }
    /* The largest magnitudes that round to a finite value. */
    __m256i limit = _mm256_set1_epi32(bfloat ? 0x7f7f7fff : 0x477fefff);
    return !_mm256_movemask_epi8(_mm256_cmpgt_epi32(most, limit));
}

FOR_F16C static bool widen_halves_avx2(const uint8_t *bytes, size_t count, uint8_t *singles)
{
    __m128i most = _mm_setzero_si128();

    for (size_t at = 0; at < count; at += 8) {
        __m128i halves = _mm_loadu_si128((const void *)(bytes + 2 * at));

        most = _mm_max_epi16(most, _mm_and_si128(halves, _mm_set1_epi16(INT16_MAX)));
        _mm256_storeu_ps((void *)(singles + 4 * at), _mm256_cvtph_ps(halves));
    }
    return !_mm_movemask_epi8(_mm_cmpgt_epi16(most, _mm_set1_epi16(HALF_INFINITY - 1)));
}
#else
#define narrow_avx2(singles, count, to, bytes) false
#define widen_halves_avx2(bytes, count, singles) false
#endif

KERNEL_BODY bool to_floats(const struct float_type *from, const uint8_t *bytes, size_t count,
                           const struct float_type *to, uint8_t *converted, bool avx2)
{
    uint8_t room[4 * STEP];
    bool fits = true;

    for (size_t at = 0; at < count; at += STEP) {
        const uint8_t *singles = bytes + at * from->width;
        uint8_t *result = converted + at * to->width, *widened = to->width == 4 ? result : room;
        size_t size = MIN(STEP, count - at);
        bool vectors = avx2 && size % 16 == 0, is_half = from->width == 2 && !is_bfloat(from);

        if (from->width != 4 || to->width == 4) {
            if (!(vectors && is_half && widen_halves_avx2(singles, size, widened)))
                fits &= load(from, singles, size, to->width < 4, widened);
            singles = widened;
        }
        if (to->width < 4 && !(vectors && narrow_avx2(singles, size, to, result)))
            fits &= narrow(singles, size, to, result);
    }
    return fits;
}

FOR_AVX2 static bool to_floats_avx2(const struct float_type *from, const uint8_t *bytes,
                                    size_t count, const struct float_type *to, uint8_t *converted)
{
    return to_floats(from, bytes, count, to, converted, true);
}

bool convert_floats(const struct float_type *from, const void *values, size_t count,
                    const struct float_type *to, void *converted)
{
    return machine_has_avx2() ? to_floats_avx2(from, values, count, to, converted)
                              : to_floats(from, values, count, to, converted, false);
}
