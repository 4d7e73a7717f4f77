#include "mix/least_squares.h"

#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "mix/ablation.h"

#if X86_KERNELS
#include <immintrin.h>
#endif

/* A scaled sample is within 2^10, so a batch's product is within 2^25, and their fading sum within
 * 2^30. */
enum { FADE_BITS = 5, RIDGE = 8192, WEIGHT_LIMIT = 4 << 12 };

KERNEL_BODY size_t neighbour_of(size_t tap)
{
    return tap < NEIGHBOURS ? tap : tap % CROSS_TAPS;
}

/* The others are the first two channels that are not its own. */
KERNEL_BODY size_t channel_of(size_t tap, size_t own)
{
    size_t other = (tap - NEIGHBOURS) / CROSS_TAPS;

    return tap < NEIGHBOURS || !USES(CROSS_CHANNEL) ? own : other + (other >= own);
}

static void add_batch(struct least_squares *linear)
{
    for (size_t i = 0; i <= TAPS; i++) {
        int32_t *sums = linear->products[i];

        for (size_t j = 0; j < TAPS; j++)
            sums[j] -= sums[j] >> FADE_BITS;
        for (size_t k = 0; k < BATCH / 2; k++) {
            int16_t(*pairs)[2] = linear->batch[k], first = pairs[i][0], second = pairs[i][1];

#pragma omp simd
            for (size_t j = 0; j < TAPS; j++)
                sums[j] += first * pairs[j][0] + second * pairs[j][1];
        }
    }
}

#if X86_KERNELS
FOR_AVX2 static void add_batch_avx2(struct least_squares *linear)
{
    for (size_t i = 0; i <= TAPS; i++)
#pragma GCC unroll 3
        for (size_t j = 0; j < TAPS; j += 8) {
            __m256i sums = _mm256_loadu_si256((void *)&linear->products[i][j]);

            sums = _mm256_sub_epi32(sums, _mm256_srai_epi32(sums, FADE_BITS));
#pragma GCC unroll 16
            for (size_t k = 0; k < BATCH / 2; k++)
                sums = _mm256_add_epi32(
                    sums, _mm256_madd_epi16(_mm256_set1_epi32((int)load_le32(linear->batch[k][i])),
                                            _mm256_loadu_si256((void *)linear->batch[k][j])));
            _mm256_storeu_si256((void *)&linear->products[i][j], sums);
        }
}
#else
#define add_batch_avx2 add_batch
#endif

/* One Gauss-Seidel sweep. The last solution is close, so that is enough. */
static void solve(struct least_squares *linear, size_t channel)
{
    memset(linear->spread, 0, sizeof linear->spread);
    for (size_t i = 0; i < TAPS; i++) {
        const int32_t *products = linear->products[i];
        int64_t rest =
            (int64_t)linear->products[TAPS][i] * 4096 + (int64_t)products[i] * linear->weights[i];

#pragma GCC unroll 24
        for (size_t j = 0; j < TAPS; j++)
            rest -= (int64_t)products[j] * linear->weights[j];
        rest /= products[i] + RIDGE;
        linear->weights[i] = (int32_t)MAX(MIN(rest, WEIGHT_LIMIT), -WEIGHT_LIMIT);
        linear->spread[neighbour_of(i)][channel_of(i, channel)] += linear->weights[i];
    }
}

/* Returns false if it is all zeros. */
KERNEL_BODY bool add_sample(struct least_squares *linear, const lanes around[NEIGHBOURS],
                            size_t channel, int32_t target, uint32_t noise)
{
    int16_t(*pairs)[2] = linear->batch[linear->filled / 2];
    int32_t taps[TAPS], largest = 0;
    size_t half = linear->filled % 2;

#pragma GCC unroll 24
    for (size_t i = 0; i < TAPS; i++)
        taps[i] = around[neighbour_of(i)][channel_of(i, channel)];
    for (size_t i = 0; i < TAPS; i++)
        largest = MAX(largest, abs(taps[i]));
    if (!(largest = MAX(largest, abs(target))))
        return false;
    int32_t scale = (1 << 30) / (MAX(16 * largest, 8 * (int32_t)noise) + 48);
    for (size_t i = 0; i < TAPS; i++)
        taps[i] = (taps[i] * scale + (1 << 15)) >> 16;
#pragma GCC unroll 24
    for (size_t i = 0; i < TAPS; i++)
        pairs[i][half] = (int16_t)taps[i];
    pairs[TAPS][half] = (int16_t)((target * scale + (1 << 15)) >> 16);
    return true;
}

FOR_AVX2 static bool add_sample_avx2(struct least_squares *linear, const lanes around[NEIGHBOURS],
                                     size_t channel, int32_t target, uint32_t noise)
{
    return add_sample(linear, around, channel, target, noise);
}

void least_squares_learn(struct least_squares *linear, const lanes around[NEIGHBOURS],
                         size_t channel, int32_t target, uint32_t noise)
{
    bool avx2 = machine_has_avx2();

    if (!(avx2 ? add_sample_avx2(linear, around, channel, target, noise)
               : add_sample(linear, around, channel, target, noise)) ||
        ++linear->filled < BATCH)
        return;
    (avx2 ? add_batch_avx2 : add_batch)(linear);
    solve(linear, channel);
    linear->filled = 0;
}
