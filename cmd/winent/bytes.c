#include "bytes.h"

#include <math.h>

#include "base/error.h"
#include "base/machine.h"

KERNEL_BODY uint64_t sum_products(struct span bytes)
{
    /* Compilers make multiply-and-add instructions of a fixed run of 16-bit products. */
    enum { RUN = 256 };
    uint64_t total = 0;

    for (; bytes.size > RUN; span_skip(&bytes, RUN)) {
        int32_t sum = 0;

        for (size_t i = 0; i < RUN; i++)
            sum += (int16_t)bytes.bytes[i] * (int16_t)bytes.bytes[i + 1];
        total += (uint64_t)sum;
    }
    for (size_t i = 1; i < bytes.size; i++)
        total += (uint64_t)bytes.bytes[i - 1] * bytes.bytes[i];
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
