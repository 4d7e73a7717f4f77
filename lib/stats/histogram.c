#include "stats/histogram.h"

#include <math.h>
#include <pthread.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"

enum {
    TABLES = 16,       /* a multiple of every width */
    STEP = 64,         /* so many zeros in a row are skipped */
    TABLE_PADDING = 8, /* keeps the tables' counters for one byte from sharing a cache set */
    FEW_BYTES = 2048,  /* fewer do not repay the clearing and summing of the tables */
    FEW_FOR_VECTORS = 256,
    TABULATED = 4096,
};

static void count_directly(struct histogram *lanes, size_t width, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        lanes[i & (width - 1)].counts[bytes.bytes[i]]++;
}

/* A kernel in AVX2 is no faster than this plain C, so there is none. With one table, each repeat of
 * a byte waits for the previous increment to be stored. Taking the tables in turn makes repeats as
 * fast as anything else, and sorts the lanes for free. Four bytes come with one load, which leaves
 * more loads for the counters. */
void histogram_count_portable(struct histogram *lanes, size_t width, struct span bytes)
{
    if (bytes.size >= FEW_BYTES) {
        uint32_t tables[TABLES][256 + TABLE_PADDING] = {{0}};
        size_t zeros = 0;

        for (; bytes.size >= STEP; span_skip(&bytes, STEP)) {
            if (all_zero(bytes.bytes, STEP)) {
                zeros += STEP;
                continue;
            }
#pragma GCC unroll 16
            for (size_t at = 0; at < STEP; at += 4) {
                uint32_t word = load_le32(bytes.bytes + at);
                size_t table = at % TABLES;

                tables[table][word & 255]++;
                tables[table + 1][word >> 8 & 255]++;
                tables[table + 2][word >> 16 & 255]++;
                tables[table + 3][word >> 24]++;
            }
        }
        for (size_t table = width; table < TABLES; table++)
#pragma omp simd
            for (size_t byte = 0; byte < 256; byte++)
                tables[table & (width - 1)][byte] += tables[table][byte];
        for (size_t lane = 0; lane < width; lane++) {
            lanes[lane].counts[0] += zeros / width;
            for (size_t byte = 0; byte < 256; byte++)
                lanes[lane].counts[byte] += tables[lane][byte];
        }
    }
    count_directly(lanes, width, bytes);
}

void histogram_count(struct histogram *lanes, size_t width, struct span bytes)
{
    void (*kernel)(struct histogram *, size_t, struct span) = histogram_count_portable;

#if X86_KERNELS
    if (bytes.size >= FEW_FOR_VECTORS * width && machine_has_avx512_bitalg())
        kernel = histogram_count_avx512;
#endif
    while (bytes.size) {
        struct span piece = {bytes.bytes, MIN(bytes.size, (size_t)1 << 30)};

        kernel(lanes, width, piece);
        span_skip(&bytes, piece.size);
    }
}

void histogram_merge(struct histogram *histogram, const struct histogram *other)
{
#pragma omp simd
    for (size_t byte = 0; byte < 256; byte++)
        histogram->counts[byte] += other->counts[byte];
}

static pthread_once_t tabulated = PTHREAD_ONCE_INIT;
static double terms[TABULATED];

static void tabulate(void)
{
    for (int count = 1; count < TABULATED; count++)
        terms[count] = count * log2(count);
}

static double term(uint64_t count)
{
    return count < TABULATED ? terms[count] : (double)count * log2((double)count);
}

/* -sum(p log p) = (N log N - sum(n log n)) / N, which needs no logarithm for a small count and is
 * exactly 0 for a single symbol. */
double entropy_of(const uint64_t *counts, size_t symbols)
{
    uint64_t total = 0;
    double sum = 0;

    pthread_once(&tabulated, tabulate);
    for (size_t i = 0; i < symbols; i++) {
        total += counts[i];
        sum += term(counts[i]);
    }
    return total ? (term(total) - sum) / (double)total : NAN;
}

double histogram_entropy(const struct histogram *histogram)
{
    return entropy_of(histogram->counts, 256);
}
