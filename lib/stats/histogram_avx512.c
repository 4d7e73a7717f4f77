/* A histogram without a memory increment for each byte.
 *
 * 1. Bytes are sorted into four bins by their top two bits, with byte compress.
 * 2. Within a bin, rotating 1 left by a byte gives a 64-bit word with a single bit set, in the
 *    column of the byte's low six bits.
 * 3. Carry-save adders sum these words, all 64 columns at once, into words of weight 1, 2, 4, 8
 *    and 16.
 * 4. The words of weight 16 are transposed, so that a byte popcount counts each column. */
#include "stats/histogram.h"

#include "base/error.h"
#include "base/machine.h"

#if X86_KERNELS

#include <immintrin.h>
#include <stdalign.h>

#define TARGET __attribute__((target("avx512bw,avx512vbmi,avx512vbmi2,avx512bitalg,gfni,popcnt")))
#define INLINE TARGET __attribute__((always_inline)) static inline

enum {
    VECTOR = 64,
    BINS = 4,
    ROUND = 2 * VECTOR, /* bytes that make 16 vectors of words, and so one of weight 16 */
    /* A round adds at most 8 to a column's count, which is one byte wide: 31 rounds are safe. A
     * bin holds less than a round left over, and then a batch. */
    BATCH = 30 * ROUND,
    /* A column's 16-bit count grows by at most BATCH / 16 a batch. */
    MOST_BATCHES = 256,
    /* Bytes cut into lanes at a time: the lanes and the bins should stay in the level 1 cache. */
    STRETCH = 4 * BATCH,
};

struct bin {
    __m512i ones, twos, fours, eights;
    __m512i sixteens[2]; /* 16-bit counts of the 64 columns */
    alignas(VECTOR) uint8_t waiting[ROUND];
    size_t count; /* of bytes waiting for a full round */
};

struct counter {
    struct bin bins[BINS];
    int batches;
};

/* Adds a and b to *sum, bit by bit, and returns the carries. */
INLINE __m512i add_bits(__m512i *sum, __m512i a, __m512i b)
{
    enum { PARITY = 0x96, CARRY_FROM_NEW_SUM = 0xd4 };

    /* The carry is a where a and b agree, and else the inverse of the new sum. Working from the
     * new sum lets both instructions overwrite an operand, which saves a copy. */
    *sum = _mm512_ternarylogic_epi64(*sum, a, b, PARITY);
    return _mm512_ternarylogic_epi64(a, b, *sum, CARRY_FROM_NEW_SUM);
}

/* The words for one byte of each eight. A rotation uses only the low six bits of its count. */
INLINE __m512i one_hot(__m512i bytes, unsigned place)
{
    return _mm512_rolv_epi64(_mm512_set1_epi64(1), _mm512_srli_epi64(bytes, 8 * place));
}

INLINE __m512i add_four(struct bin *bin, __m512i bytes, unsigned place)
{
    __m512i a = add_bits(&bin->ones, one_hot(bytes, place), one_hot(bytes, place + 1));
    __m512i b = add_bits(&bin->ones, one_hot(bytes, place + 2), one_hot(bytes, place + 3));

    return add_bits(&bin->twos, a, b);
}

INLINE __m512i add_vector(struct bin *bin, const uint8_t *bytes)
{
    __m512i vector = _mm512_load_si512(bytes), low = add_four(bin, vector, 0);

    return add_bits(&bin->fours, low, add_four(bin, vector, 4));
}

/* Byte c of the result counts the words that have bit c set. */
INLINE __m512i count_columns(__m512i words)
{
    const __m512i gather =
        _mm512_add_epi8(_mm512_set1_epi64(0x3830282018100800),
                        _mm512_set_epi64(0x0707070707070707, 0x0606060606060606, 0x0505050505050505,
                                         0x0404040404040404, 0x0303030303030303, 0x0202020202020202,
                                         0x0101010101010101, 0));
    const __m512i identity = _mm512_set1_epi64((long long)0x8040201008040201);

    /* Word k takes byte k of every word, and is then transposed as a matrix of 8 by 8 bits. */
    __m512i matrices = _mm512_permutexvar_epi8(gather, words);
    return _mm512_popcnt_epi8(_mm512_gf2p8affine_epi64_epi8(identity, matrices, 0));
}

INLINE __m512i widen_half(__m512i bytes, int half)
{
    return _mm512_cvtepu8_epi16(half ? _mm512_extracti64x4_epi64(bytes, 1)
                                     : _mm512_castsi512_si256(bytes));
}

INLINE void add_rounds(struct bin *bin, const uint8_t *bytes, size_t rounds)
{
    struct bin sums = {bin->ones, bin->twos, bin->fours, .eights = bin->eights};
    __m512i columns = _mm512_setzero_si512();

    for (; rounds; rounds--, bytes += ROUND) {
        __m512i first = add_vector(&sums, bytes), second = add_vector(&sums, bytes + VECTOR);

        columns = _mm512_add_epi8(columns, count_columns(add_bits(&sums.eights, first, second)));
    }
    bin->ones = sums.ones;
    bin->twos = sums.twos;
    bin->fours = sums.fours;
    bin->eights = sums.eights;
    for (int half = 0; half < 2; half++)
        bin->sixteens[half] = _mm512_add_epi16(bin->sixteens[half], widen_half(columns, half));
}

INLINE void copy_round(uint8_t *to, const uint8_t *from)
{
    _mm512_store_si512(to, _mm512_load_si512(from));
    _mm512_store_si512(to + VECTOR, _mm512_load_si512(from + VECTOR));
}

/* Four compares beat logic on two masks by a sixth. */
INLINE void sort_vector(uint8_t *ends[BINS], __m512i bytes, uint64_t valid)
{
    __m512i top = _mm512_and_si512(bytes, _mm512_set1_epi8((char)0xc0));

#pragma GCC unroll 4
    for (int i = 0; i < BINS; i++) {
        uint64_t mask = _mm512_mask_cmpeq_epi8_mask(valid, top, _mm512_set1_epi8((char)(i << 6)));

        /* Compressing straight to memory, or with zeroing, is slow on some CPUs. */
        _mm512_storeu_si512(ends[i], _mm512_mask_compress_epi8(bytes, mask, bytes));
        ends[i] += __builtin_popcountll(mask);
    }
}

INLINE uint64_t first_bits(size_t count)
{
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

TARGET static void add_batch(struct counter *counter, const uint8_t *bytes, size_t size)
{
    alignas(VECTOR) uint8_t sorted[BINS][BATCH + 2 * ROUND + VECTOR];
    uint8_t *ends[BINS];
    size_t done = 0;

#pragma GCC unroll 4
    for (int i = 0; i < BINS; i++) {
        copy_round(sorted[i], counter->bins[i].waiting);
        ends[i] = sorted[i] + counter->bins[i].count;
    }
    for (; done + VECTOR <= size; done += VECTOR)
        sort_vector(ends, _mm512_loadu_si512(bytes + done), UINT64_MAX);
    if (done < size) {
        uint64_t valid = first_bits(size - done);

        sort_vector(ends, _mm512_maskz_loadu_epi8(valid, bytes + done), valid);
    }
#pragma GCC unroll 4
    for (int i = 0; i < BINS; i++)
        counter->bins[i].count = (size_t)(ends[i] - sorted[i]);
    for (int i = 0; i < BINS; i++) {
        struct bin *bin = &counter->bins[i];

        add_rounds(bin, sorted[i], bin->count / ROUND);
        copy_round(bin->waiting, sorted[i] + bin->count / ROUND * ROUND);
        bin->count %= ROUND;
    }
}

/* Moves a bin's counts into its quarter of the histogram. */
TARGET static void drain(struct bin *bin, uint64_t *counts)
{
    alignas(VECTOR) uint16_t sixteens[VECTOR];
    alignas(VECTOR) uint8_t rest[VECTOR];

    /* The last round is filled up with zeros, which column 0 then gives back. */
    _mm512_store_si512(bin->waiting, _mm512_maskz_loadu_epi8(first_bits(bin->count), bin->waiting));
    _mm512_store_si512(bin->waiting + VECTOR,
                       _mm512_maskz_loadu_epi8(first_bits(bin->count - MIN(bin->count, VECTOR)),
                                               bin->waiting + VECTOR));
    add_rounds(bin, bin->waiting, 1);
    counts[0] -= ROUND - bin->count;

    __m512i sum = count_columns(bin->eights);
    sum = _mm512_add_epi8(_mm512_add_epi8(sum, sum), count_columns(bin->fours));
    sum = _mm512_add_epi8(_mm512_add_epi8(sum, sum), count_columns(bin->twos));
    sum = _mm512_add_epi8(_mm512_add_epi8(sum, sum), count_columns(bin->ones));
    _mm512_store_si512(rest, sum);
    _mm512_store_si512(sixteens, bin->sixteens[0]);
    _mm512_store_si512(sixteens + VECTOR / 2, bin->sixteens[1]);
#pragma omp simd
    for (int column = 0; column < VECTOR; column++)
        counts[column] += 16u * sixteens[column] + rest[column];
    *bin = (struct bin){0};
}

TARGET static void drain_all(struct counter *counter, struct histogram *histogram)
{
    for (size_t i = 0; i < BINS; i++)
        drain(&counter->bins[i], histogram->counts + i * VECTOR);
    counter->batches = 0;
}

TARGET static void add_bytes(struct counter *counter, struct histogram *histogram,
                             struct span bytes)
{
    while (bytes.size) {
        size_t size = MIN(bytes.size, BATCH);

        add_batch(counter, bytes.bytes, size);
        span_skip(&bytes, size);
        if (++counter->batches == MOST_BATCHES)
            drain_all(counter, histogram);
    }
}

/* Turns `width` vectors of values into one vector of each lane. Dealing the even bytes of all to
 * the first half and the odd ones to the second, log2(width) times, does that. */
INLINE void split_lanes(uint8_t *lanes, const uint8_t *bytes, size_t size, size_t width)
{
    const __m512i even =
        _mm512_add_epi8(_mm512_set1_epi64(0x0e0c0a0806040200),
                        _mm512_set_epi64(0x7070707070707070, 0x6060606060606060, 0x5050505050505050,
                                         0x4040404040404040, 0x3030303030303030, 0x2020202020202020,
                                         0x1010101010101010, 0));
    const __m512i odd = _mm512_add_epi8(even, _mm512_set1_epi8(1));

    for (size_t done = 0; done < size; done += width * VECTOR, lanes += VECTOR) {
        __m512i vectors[MOST_LANES], dealt[MOST_LANES];

#pragma GCC unroll 8
        for (size_t i = 0; i < width; i++)
            vectors[i] = _mm512_loadu_si512(bytes + done + i * VECTOR);
#pragma GCC unroll 3
        for (size_t step = 1; step < width; step *= 2) {
#pragma GCC unroll 8
            for (size_t i = 0; i < width; i++)
                dealt[i] = _mm512_permutex2var_epi8(
                    vectors[2 * i % width], i < width / 2 ? even : odd, vectors[2 * i % width + 1]);
#pragma GCC unroll 8
            for (size_t i = 0; i < width; i++)
                vectors[i] = dealt[i];
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < width; i++)
            _mm512_store_si512(lanes + i * (STRETCH / width), vectors[i]);
    }
}

TARGET void histogram_count_avx512(struct histogram *lanes, size_t width, struct span bytes)
{
    struct counter counters[MOST_LANES];
    alignas(VECTOR) uint8_t split[STRETCH];

    for (size_t lane = 0; lane < width; lane++)
        counters[lane] = (struct counter){0};
    if (width == 1)
        add_bytes(counters, lanes, bytes);
    while (width > 1 && bytes.size >= width * VECTOR) {
        size_t size = MIN(bytes.size & ~(width * VECTOR - 1), STRETCH);

        if (width == 2)
            split_lanes(split, bytes.bytes, size, 2);
        else if (width == 4)
            split_lanes(split, bytes.bytes, size, 4);
        else
            split_lanes(split, bytes.bytes, size, 8);
        for (size_t lane = 0; lane < width; lane++)
            add_bytes(&counters[lane], &lanes[lane],
                      (struct span){split + lane * (STRETCH / width), size / width});
        span_skip(&bytes, size);
    }
    if (width > 1)
        histogram_count_portable(lanes, width, bytes);
    for (size_t lane = 0; lane < width; lane++)
        drain_all(&counters[lane], &lanes[lane]);
}

#endif
