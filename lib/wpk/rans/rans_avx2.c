/* rANS in vectors of eight states. rans.c has the plain twins. */
#include "base/machine.h"
#include "wpk/rans/rans.h"

#if X86_KERNELS
#include <immintrin.h>
#include <pthread.h>

#include "base/byteorder.h"

#define VECTOR_BODY __attribute__((target("avx2,popcnt"), always_inline)) static inline

enum { VECTORS = MOST_STATES / 8 };

/* For each set of states: the shuffle that hands them the next words, and which state gives each of
 * the last words. */
static _Alignas(32) uint32_t takers[256][8];
static uint8_t givers[256][8];
static pthread_once_t tabulated = PTHREAD_ONCE_INIT;

static void tabulate(void)
{
    for (unsigned set = 0; set < 256; set++)
        for (unsigned state = 0, rank = 0; state < 8; state++) {
            takers[set][state] = set >> state & 1 ? 0xffff0100 + 0x202 * rank : UINT32_MAX;
            if (set >> state & 1)
                givers[set][8 - (unsigned)__builtin_popcount(set) + rank++] = (uint8_t)state;
        }
}

VECTOR_BODY __m256i load_bytes(const uint8_t *bytes)
{
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)bytes));
}

/* Separate loads, since the gather instruction is slower on many CPUs. */
#define INSERT(four, table, places, i) _mm_insert_epi32(four, (int)(table)[(places)[i]], i)
#define LOOK_UP_FOUR(table, places)                                                                \
    INSERT(INSERT(INSERT(_mm_cvtsi32_si128((int)(table)[*(places)]), table, places, 1), table,     \
                  places, 2),                                                                      \
           table, places, 3)
#define LOOK_UP(table, places)                                                                     \
    _mm256_setr_m128i(LOOK_UP_FOUR(table, places), LOOK_UP_FOUR(table, (places) + 4))

VECTOR_BODY unsigned set_of(__m256i mask)
{
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(mask));
}

/* A quotient is under 2^20, so in floats it is off by at most one. */
VECTOR_BODY __m256i divide(__m256i state, __m256i slots)
{
    __m256 half = _mm256_cvtepi32_ps(_mm256_srli_epi32(state, 1));
    __m256i quotient =
        _mm256_cvttps_epi32(_mm256_div_ps(_mm256_add_ps(half, half), _mm256_cvtepi32_ps(slots)));
    __m256i rest = _mm256_sub_epi32(state, _mm256_mullo_epi32(quotient, slots));
    __m256i too_small = _mm256_cmpgt_epi32(_mm256_add_epi32(rest, _mm256_set1_epi32(1)), slots);

    return _mm256_sub_epi32(_mm256_add_epi32(quotient, _mm256_srai_epi32(rest, 31)), too_small);
}

VECTOR_BODY __m256i encode_eight(__m256i state, __m256i code, uint8_t **words)
{
    __m256i low = _mm256_set1_epi32(UINT16_MAX), slots = _mm256_srli_epi32(code, 16);
    __m256i fits = _mm256_cmpgt_epi32(slots, _mm256_srli_epi32(state, 32 - SLOT_BITS));
    unsigned full = set_of(fits) ^ 255;
    __m256i given =
        _mm256_permutevar8x32_epi32(_mm256_and_si256(state, low), load_bytes(givers[full]));

    _mm_storeu_si128((void *)(*words - 16), _mm_packus_epi32(_mm256_castsi256_si128(given),
                                                             _mm256_extracti128_si256(given, 1)));
    *words -= (size_t)2 * (unsigned)__builtin_popcount(full);
    state = _mm256_blendv_epi8(_mm256_srli_epi32(state, 16), state, fits);
    __m256i skipped =
        _mm256_mullo_epi32(divide(state, slots), _mm256_sub_epi32(_mm256_set1_epi32(SLOTS), slots));
    return _mm256_add_epi32(_mm256_add_epi32(state, _mm256_and_si256(code, low)), skipped);
}

__attribute__((target("avx2,popcnt"))) uint8_t *rans_encode_avx2(uint32_t *states,
                                                                 const uint32_t *codes,
                                                                 const uint16_t *keys, size_t count,
                                                                 uint8_t *words)
{
    __m256i vectors[VECTORS];

    pthread_once(&tabulated, tabulate);
    memcpy(vectors, states, sizeof vectors);
    for (; count; count -= MOST_STATES)
#pragma GCC unroll 8
        for (size_t i = 1; i <= VECTORS; i++)
            vectors[VECTORS - i] =
                encode_eight(vectors[VECTORS - i], LOOK_UP(codes, keys + count - 8 * i), &words);
    memcpy(states, vectors, sizeof vectors);
    return words;
}

VECTOR_BODY __m256i decode_eight(__m256i state, __m256i entry)
{
    __m256i rest = _mm256_srli_epi32(state, SLOT_BITS);
    __m256i place = _mm256_and_si256(_mm256_srli_epi32(entry, 8), _mm256_set1_epi32(SLOTS - 1));

    return _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(entry, 20), rest),
                            _mm256_add_epi32(rest, place));
}

VECTOR_BODY __m256i refill_eight(__m256i state, const uint8_t **words)
{
    __m256i empty = _mm256_cmpeq_epi16(state, _mm256_setzero_si256()); /* the high halves count */
    unsigned set = set_of(empty);
    __m256i taken =
        _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)*words)),
                            _mm256_load_si256((const void *)takers[set]));

    *words += (size_t)2 * (unsigned)__builtin_popcount(set);
    __m256i shift = _mm256_madd_epi16(empty, _mm256_set1_epi32(-16 * 65536)); /* 16 or 0 */
    return _mm256_or_si256(_mm256_sllv_epi32(state, shift), taken);
}

VECTOR_BODY void store_symbols(uint8_t *symbols, const __m256i entries[4])
{
    __m256i byte = _mm256_set1_epi32(255);
    __m256i first =
        _mm256_packus_epi32(_mm256_and_si256(entries[0], byte), _mm256_and_si256(entries[1], byte));
    __m256i second =
        _mm256_packus_epi32(_mm256_and_si256(entries[2], byte), _mm256_and_si256(entries[3], byte));

    _mm256_storeu_si256((void *)symbols,
                        _mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second),
                                                    _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

VECTOR_BODY void store_places(uint32_t *places, __m256i state, const uint8_t *tables, size_t at)
{
    __m256i table = tables ? load_bytes(tables + at) : _mm256_setzero_si256();

    _mm256_storeu_si256((void *)places,
                        _mm256_or_si256(_mm256_and_si256(state, _mm256_set1_epi32(SLOTS - 1)),
                                        _mm256_slli_epi32(table, SLOT_BITS)));
}

/* A vector is refilled a few steps after it is decoded, so that neither waits for the other. The
 * places of the next round's slots are found as soon as they can be. */
enum { LAG = 3 };

VECTOR_BODY size_t decode(struct rans_decoder *decoder, const uint32_t *slots,
                          const uint8_t *tables, uint8_t *symbols, size_t count)
{
    const uint8_t *words = decoder->words.bytes, *end = words + decoder->words.size;
    __m256i states[VECTORS], entries[4];
    _Alignas(32) uint32_t places[MOST_STATES];
    size_t done = 0;

    memcpy(states, decoder->states, sizeof states);
    for (size_t i = 0; i < VECTORS && count >= MOST_STATES; i++)
        store_places(places + 8 * i, states[i], tables, 8 * i);
    for (; done + MOST_STATES <= count && end - words >= (ptrdiff_t)2 * MOST_STATES;
         done += MOST_STATES) {
        size_t next = done + (size_t)2 * MOST_STATES <= count ? done + MOST_STATES : 0;

        __asm__("" : "+m"(places)); /* to load them back is quicker than to extract them */
#pragma GCC unroll 16
        for (size_t i = 0; i < VECTORS + LAG; i++) {
            if (i < VECTORS) {
                entries[i % 4] = LOOK_UP(slots, places + 8 * i);
                states[i] = decode_eight(states[i], entries[i % 4]);
                if (i % 4 == 3)
                    store_symbols(symbols + done + 8 * (i - 3), entries);
                __asm__ volatile("" : "+x"(states[i])); /* keeps this order */
            }
            if (i >= LAG) {
                states[i - LAG] = refill_eight(states[i - LAG], &words);
                store_places(places + 8 * (i - LAG), states[i - LAG], tables, next + 8 * (i - LAG));
            }
        }
    }
    memcpy(decoder->states, states, sizeof states);
    span_skip(&decoder->words, (size_t)(words - decoder->words.bytes));
    return done;
}

__attribute__((target("avx2,popcnt"))) size_t rans_decode_avx2(struct rans_decoder *decoder,
                                                               struct rans_run run)
{
    pthread_once(&tabulated, tabulate);
    return run.tables ? decode(decoder, run.slots, run.tables, run.symbols, run.count)
                      : decode(decoder, run.slots, NULL, run.symbols, run.count);
}
#endif
