#include "mix/least_squares.h"

#include <stdlib.h>

#include "mix/logistic.h"

/* Learning from every third sample loses about 0.3% and saves most of the time. A scaled sample is
 * within 2^10, so a batch's product is within 2^25, and their fading sum within 2^30. */
enum { STRIDE = 3, FADE_BITS = 5, RIDGE = 8192, WEIGHT_LIMIT = 4 << 12 };

KERNEL_BODY int32_t predict(const int32_t *weights, const int32_t *taps)
{
    uint32_t sum = 0;

#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < TAPS; i++)
        sum += (uint32_t)weights[i] * (uint32_t)taps[i];
    return (int32_t)sum >> 8;
}

FOR_AVX2 static int32_t predict_avx2(const int32_t *weights, const int32_t *taps)
{
    return predict(weights, taps);
}

int32_t least_squares_predict(const struct least_squares *linear, const int32_t taps[TAPS])
{
    return (machine_has_avx2() ? predict_avx2 : predict)(linear->weights, taps);
}

static void add_batch(struct least_squares *linear)
{
    for (size_t i = 0; i <= TAPS; i++)
        for (size_t j = 0; j <= i && j < TAPS; j++) {
            int32_t sum = linear->products[i][j] - (linear->products[i][j] >> FADE_BITS);

#pragma GCC unroll 4
            for (size_t k = 0; k < BATCH; k++)
                sum += linear->batch[i][k] * linear->batch[j][k];
            linear->products[i][j] = sum;
            if (i < TAPS)
                linear->products[j][i] = sum;
        }
}

/* One Gauss-Seidel sweep. The last solution is close, so that is enough. */
static void solve(struct least_squares *linear)
{
    for (size_t i = 0; i < TAPS; i++) {
        int64_t rest = (int64_t)linear->products[TAPS][i] * 4096;

#pragma GCC unroll 24
        for (size_t j = 0; j < TAPS; j++)
            rest -= j == i ? 0 : (int64_t)linear->products[i][j] * linear->weights[j];
        rest /= linear->products[i][i] + RIDGE;
        linear->weights[i] = (int32_t)MAX(MIN(rest, WEIGHT_LIMIT), -WEIGHT_LIMIT);
    }
}

void least_squares_update(struct least_squares *linear, const int32_t taps[TAPS], int32_t target,
                          uint32_t noise)
{
    int32_t largest = abs(target);

    linear->offered = (linear->offered + 1) % STRIDE;
    if (linear->offered)
        return;
    for (size_t i = 0; i < TAPS; i++)
        largest = MAX(largest, abs(taps[i]));
    if (!largest)
        return;
    int32_t scale = (1 << 30) / (MAX(16 * largest, 8 * (int32_t)noise) + 48);
    for (size_t i = 0; i <= TAPS; i++)
        linear->batch[i][linear->filled] =
            (int16_t)(((i < TAPS ? taps[i] : target) * scale + (1 << 15)) >> 16);
    linear->filled = (linear->filled + 1) % BATCH;
    if (!linear->filled) {
        add_batch(linear);
        solve(linear);
    }
}
