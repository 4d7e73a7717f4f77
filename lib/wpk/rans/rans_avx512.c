/* rANS in vectors of sixteen states. rans.c has the plain twins. */
#include "base/machine.h"
#include "wpk/rans/rans.h"

#if X86_KERNELS
#include <immintrin.h>

#define TARGET __attribute__((target("avx512bw,avx512vl,bmi2,popcnt")))
#define VECTOR_BODY TARGET __attribute__((always_inline)) static inline

enum { LANES = 16, VECTORS = MOST_STATES / LANES };

/* A place has 2 or 4 bytes. */
VECTOR_BODY __m128i look_up_one(const uint32_t *table, const void *places, size_t size, size_t i)
{
    return _mm_cvtsi32_si128(
        (int)table[size == 2 ? ((const uint16_t *)places)[i] : ((const uint32_t *)places)[i]]);
}

/* At -O0, gcc's own macros for the gather and the rounding draw this warning. */
#pragma GCC diagnostic ignored "-Wsign-conversion"

/* By fours, since by eights it would take all the mask registers. */
VECTOR_BODY __m512i look_up(const uint32_t *table, const void *places, size_t size, bool gathers)
{
    __m128i fours[4];

    if (gathers)
        return _mm512_i32gather_epi32(size == 2 ? _mm512_cvtepu16_epi32(_mm256_loadu_si256(places))
                                                : _mm512_loadu_si512(places),
                                      table, 4);
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++) {
        __m128i entry = look_up_one(table, places, size, i);

        fours[i / 4] =
            i % 4 ? _mm_mask_broadcastd_epi32(fours[i / 4], (__mmask8)(1u << i % 4), entry) : entry;
    }
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_setr_m128i(fours[0], fours[1])),
                              _mm256_setr_m128i(fours[2], fours[3]), 1);
}

/* A quotient is under 2^20, so in floats that round down it is at most one too small. */
VECTOR_BODY __m512i encode_vector(__m512i state, __m512i code, uint8_t **words)
{
    enum { DOWN = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC };
    __m512i slots = _mm512_srli_epi32(code, 16);
    __mmask16 full = _mm512_cmpge_epu32_mask(_mm512_srli_epi32(state, 32 - SLOT_BITS), slots);
    unsigned given = (unsigned)__builtin_popcount(full);

    *words -= (size_t)2 * given;
    _mm256_mask_storeu_epi16(*words, (__mmask16)((1u << given) - 1),
                             _mm512_cvtepi32_epi16(_mm512_mask_compress_epi32(state, full, state)));
    state = _mm512_mask_srli_epi32(state, full, state, 16);
    __m512i quotient = _mm512_cvttps_epi32(_mm512_div_round_ps(
        _mm512_cvt_roundepu32_ps(state, DOWN), _mm512_cvtepi32_ps(slots), DOWN));
    __m512i rest = _mm512_sub_epi32(state, _mm512_mullo_epi32(quotient, slots));

    state = _mm512_add_epi32(_mm512_add_epi32(_mm512_slli_epi32(quotient, SLOT_BITS), rest),
                             _mm512_and_si512(code, _mm512_set1_epi32(UINT16_MAX)));
    return _mm512_mask_add_epi32(state, _mm512_cmpge_epu32_mask(rest, slots), state,
                                 _mm512_sub_epi32(_mm512_set1_epi32(SLOTS), slots));
}

VECTOR_BODY uint8_t *encode(uint32_t *states, const uint32_t *codes, const uint16_t *keys,
                            size_t count, uint8_t *words, bool gathers)
{
    __m512i vectors[VECTORS];

    memcpy(vectors, states, sizeof vectors);
    for (; count; count -= MOST_STATES)
#pragma GCC unroll 4
        for (size_t i = 1; i <= VECTORS; i++)
            vectors[VECTORS - i] = encode_vector(
                vectors[VECTORS - i],
                look_up(codes, keys + count - LANES * i, sizeof *keys, gathers), &words);
    memcpy(states, vectors, sizeof vectors);
    return words;
}

TARGET uint8_t *rans_encode_avx512(uint32_t *states, const uint32_t *codes, const uint16_t *keys,
                                   size_t count, uint8_t *words)
{
    return machine_has_fast_gather() ? encode(states, codes, keys, count, words, true)
                                     : encode(states, codes, keys, count, words, false);
}

VECTOR_BODY void store_places(uint32_t *places, __m512i state, const uint8_t *tables, size_t at)
{
    __m512i table = tables ? _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(tables + at)))
                           : _mm512_setzero_si512();

    _mm512_storeu_si512(places,
                        _mm512_or_si512(_mm512_and_si512(state, _mm512_set1_epi32(SLOTS - 1)),
                                        _mm512_slli_epi32(table, SLOT_BITS)));
}

VECTOR_BODY __m512i decode_vector(__m512i state, __m512i entry, const uint8_t **words)
{
    __m512i rest = _mm512_srli_epi32(state, SLOT_BITS);
    __m512i place = _mm512_and_si512(_mm512_srli_epi32(entry, 8), _mm512_set1_epi32(SLOTS - 1));

    state = _mm512_add_epi32(_mm512_mullo_epi32(_mm512_srli_epi32(entry, 20), rest),
                             _mm512_add_epi32(rest, place));
    __mmask16 empty = _mm512_cmplt_epu32_mask(state, _mm512_set1_epi32(LEAST_STATE));
    __m512i taken = _mm512_maskz_expand_epi32(
        empty, _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)*words)));

    *words += (size_t)2 * (unsigned)__builtin_popcount(empty);
    return _mm512_or_si512(_mm512_mask_slli_epi32(state, empty, state, 16), taken);
}

VECTOR_BODY size_t decode(struct rans_decoder *decoder, const uint32_t *slots,
                          const uint8_t *tables, uint8_t *symbols, size_t count, bool gathers)
{
    const uint8_t *words = decoder->words.bytes, *end = words + decoder->words.size;
    __m512i states[VECTORS];
    _Alignas(64) uint32_t places[MOST_STATES];
    size_t done = 0;

    memcpy(states, decoder->states, sizeof states);
    for (size_t i = 0; i < VECTORS && count >= MOST_STATES; i++)
        store_places(places + LANES * i, states[i], tables, LANES * i);
    for (; done + MOST_STATES <= count && end - words >= (ptrdiff_t)2 * MOST_STATES;
         done += MOST_STATES) {
        size_t next = done + (size_t)2 * MOST_STATES <= count ? done + MOST_STATES : 0;

        __asm__("" : "+m"(places));
#pragma GCC unroll 4
        for (size_t i = 0; i < MOST_STATES; i += LANES) {
            __m512i entry = look_up(slots, places + i, sizeof *places, gathers);

            states[i / LANES] = decode_vector(states[i / LANES], entry, &words);
            store_places(places + i, states[i / LANES], tables, next + i);
            _mm_storeu_si128((void *)(symbols + done + i), _mm512_cvtepi32_epi8(entry));
        }
    }
    memcpy(decoder->states, states, sizeof states);
    span_skip(&decoder->words, (size_t)(words - decoder->words.bytes));
    return done;
}

TARGET size_t rans_decode_avx512(struct rans_decoder *decoder, struct rans_run run)
{
    if (machine_has_fast_gather())
        return decode(decoder, run.slots, run.tables, run.symbols, run.count, true);
    return run.tables ? decode(decoder, run.slots, run.tables, run.symbols, run.count, false)
                      : decode(decoder, run.slots, NULL, run.symbols, run.count, false);
}
#endif
