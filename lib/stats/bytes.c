#include "stats/bytes.h"

#include <math.h>

#include "error.h"
#include "machine.h"

KERNEL_BODY uint64_t sum_products(struct span bytes)
{
    enum { RUN = 32768 }; /* of products up to 255^2, so that their sum fits 31 bits */
    uint64_t total = 0;

    while (bytes.size > 1) {
        size_t pairs = MIN(bytes.size - 1, RUN);
        int32_t sum = 0;

#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < pairs; i++)
            sum += bytes.bytes[i] * bytes.bytes[i + 1];
        total += (uint64_t)sum;
        span_skip(&bytes, pairs);
    }
    return total;
}

FOR_AVX2 static uint64_t sum_products_avx2(struct span bytes)
{
    return sum_products(bytes);
}

void byte_tally_count(struct byte_tally *tally, struct span bytes, bool serial)
{
    *tally = (struct byte_tally){.bytes = bytes.size};
    if (!bytes.size)
        return;
    histogram_count(&tally->histogram, 1, bytes);
    if (serial) {
        tally->products = machine_has_avx2() ? sum_products_avx2(bytes) : sum_products(bytes);
        tally->first = bytes.bytes[0];
        tally->last = bytes.bytes[bytes.size - 1];
    }
}

void byte_tally_merge(struct byte_tally *tally, const struct byte_tally *next)
{
    if (!next->bytes)
        return;
    if (!tally->bytes) {
        *tally = *next;
        return;
    }
    histogram_merge(&tally->histogram, &next->histogram);
    tally->bytes += next->bytes;
    tally->products += next->products + (uint64_t)tally->last * next->first;
    tally->last = next->last;
}

static uint64_t sum_of_bytes(const struct byte_tally *tally)
{
    uint64_t sum = 0;

    for (unsigned byte = 0; byte < 256; byte++)
        sum += byte * tally->histogram.counts[byte];
    return sum;
}

double byte_tally_mean(const struct byte_tally *tally)
{
    return tally->bytes ? (double)sum_of_bytes(tally) / (double)tally->bytes : NAN;
}

double byte_tally_chi_square(const struct byte_tally *tally)
{
    double expected = (double)tally->bytes / 256, sum = 0;

    for (int byte = 0; byte < 256; byte++) {
        double excess = (double)tally->histogram.counts[byte] - expected;

        sum += excess * excess;
    }
    return tally->bytes ? sum / expected : NAN;
}

/* The last byte is paired with the first. The sums are centred on a whole number near the mean
 * while they are still exact; in floating point, a nearly constant input would cancel to noise. */
double byte_tally_serial_correlation(const struct byte_tally *tally)
{
    uint64_t count = tally->bytes, sum = sum_of_bytes(tally), squares = 0;

    if (!count)
        return NAN;
    for (uint64_t byte = 0; byte < 256; byte++)
        squares += byte * byte * tally->histogram.counts[byte];
    uint64_t centre = (sum + count / 2) / count, shift = centre * (2 * sum - centre * count);
    uint64_t products = tally->products + (uint64_t)tally->last * tally->first;
    double rest = (double)(int64_t)(sum - centre * count), bias = rest * rest / (double)count;
    double variance = (double)(squares - shift) - bias;
    return variance > 0 ? ((double)(int64_t)(products - shift) - bias) / variance : NAN;
}
