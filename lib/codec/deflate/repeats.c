#include "codec/deflate/repeats.h"

#include "base/machine.h"

void find_repeats_plain(const uint32_t links[RING], uint32_t start, uint16_t repeats[BATCH])
{
    for (uint32_t i = 0; i < BATCH; i++) {
        uint32_t sum = links[start + i];

        while (sum > MAX_DISTANCE && (sum & DISTANCE_MASK) <= MAX_DISTANCE)
            sum += links[(start + i - sum) % RING];
        repeats[i] = sum <= MAX_DISTANCE ? (uint16_t)sum : 0;
    }
}

#if X86_KERNELS
#include <immintrin.h>
#include <pthread.h>

enum { LANES = 8 };

/* Whether a walk goes on cannot be predicted. So all walks take one step at a time, and those that
 * go on are packed together for the next. */
struct walks {
    uint32_t indexes[BATCH + LANES], sums[BATCH + LANES];
};

/* For each set of lanes, their numbers. */
static uint8_t lanes_of[1 << LANES][LANES];

static void list_lanes(void)
{
    for (unsigned set = 0; set < 1 << LANES; set++)
        for (unsigned rest = set, count = 0; rest; rest &= rest - 1)
            lanes_of[set][count++] = (uint8_t)__builtin_ctz(rest);
}

/* Appends the chosen lanes, and returns the new count. */
FOR_AVX2 static inline size_t append(struct walks *walks, size_t count, __m256i chosen,
                                     __m256i indexes, __m256i sums)
{
    unsigned set = (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(chosen));
    __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((void *)lanes_of[set]));

    _mm256_storeu_si256((void *)&walks->indexes[count],
                        _mm256_permutevar8x32_epi32(indexes, order));
    _mm256_storeu_si256((void *)&walks->sums[count], _mm256_permutevar8x32_epi32(sums, order));
    return count + (size_t)__builtin_popcount(set);
}

FOR_AVX2 static inline __m256i in_reach(__m256i values)
{
    return _mm256_cmpeq_epi32(_mm256_min_epu32(values, _mm256_set1_epi32(MAX_DISTANCE)), values);
}

FOR_AVX2 static inline __m256i goes_on(__m256i sums)
{
    return in_reach(sums & _mm256_set1_epi32(DISTANCE_MASK)) & ~in_reach(sums);
}

FOR_AVX2 static void find_repeats_avx2(const uint32_t links[RING], uint32_t start,
                                       uint16_t repeats[BATCH])
{
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    struct walks going, arrived;
    size_t count = 0, arrivals = 0;

    for (uint32_t i = 0; i < BATCH; i += LANES) {
        __m256i sums = _mm256_loadu_si256((const void *)&links[start + i]);
        __m256i found = sums & in_reach(sums);

        _mm_storeu_si128((void *)&repeats[i], _mm_packus_epi32(_mm256_castsi256_si128(found),
                                                               _mm256_extracti128_si256(found, 1)));
        count = append(&going, count, goes_on(sums), lanes | _mm256_set1_epi32((int)i), sums);
    }
    for (size_t kept = 0; count; count = kept, kept = 0)
        for (size_t i = 0; i < count; i += LANES) {
            __m256i valid = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count - i)), lanes);
            __m256i indexes = _mm256_loadu_si256((void *)&going.indexes[i]);
            __m256i sums = _mm256_loadu_si256((void *)&going.sums[i]);
            __m256i places = _mm256_sub_epi32(indexes | _mm256_set1_epi32((int)start), sums) &
                             _mm256_set1_epi32(RING - 1);

            sums = _mm256_add_epi32(sums, _mm256_i32gather_epi32((const int *)links, places, 4));
            arrivals = append(&arrived, arrivals, in_reach(sums) & valid, indexes, sums);
            kept = append(&going, kept, goes_on(sums) & valid, indexes, sums);
        }
    for (size_t i = 0; i < arrivals; i++)
        repeats[arrived.indexes[i]] = (uint16_t)arrived.sums[i];
}
#endif

void find_repeats(const uint32_t links[RING], uint32_t start, uint16_t repeats[BATCH])
{
#if X86_KERNELS
    static pthread_once_t listed = PTHREAD_ONCE_INIT;

    if (machine_has_avx2()) {
        pthread_once(&listed, list_lanes);
        find_repeats_avx2(links, start, repeats);
        return;
    }
#endif
    find_repeats_plain(links, start, repeats);
}
