#include "wpk/rans/rans.h"

#include <assert.h>
#include <stdlib.h>

#include "base/machine.h"
#include "base/varint.h"
#include "wpk/rans/tables.h"

/* A state costs about three bytes, which a short stream cannot spare for many. */
static size_t states_for(size_t count)
{
    return count >= 16384 ? MOST_STATES : 2;
}

/* Two sets of counters keep a run of one key from waiting for itself. */
static void count_keys(const uint16_t *keys, size_t count, unsigned tables, uint32_t *counts)
{
    uint32_t odd[MOST_TABLES * SYMBOLS];

    memset(counts, 0, (size_t)tables * SYMBOLS * sizeof *counts);
    memset(odd, 0, (size_t)tables * SYMBOLS * sizeof *odd);
#pragma GCC unroll 4
    for (size_t i = 0; i + 1 < count; i += 2) {
        uint32_t pair = load_le32(keys + i);

        counts[LITTLE_ENDIAN_64(1) == 1 ? pair & UINT16_MAX : keys[i]]++;
        odd[LITTLE_ENDIAN_64(1) == 1 ? pair >> 16 : keys[i + 1]]++;
    }
    if (count % 2)
        counts[keys[count - 1]]++;
    for (size_t i = 0; i < (size_t)tables * SYMBOLS; i++)
        counts[i] += odd[i];
}

/* Turns the counts into codes. */
static bool write_tables(struct buffer *out, uint32_t *codes, unsigned tables)
{
    uint16_t slots[SYMBOLS];

    if (!buffer_reserve(out, out->size + (size_t)tables * LONGEST_TABLE + 8))
        return false;
    struct bit_writer writer = {.at = (uint8_t *)out->data + out->size};
    for (; tables--; codes += SYMBOLS)
        if (table_write(&writer, codes, slots))
            for (uint32_t i = 0, start = 0; i < SYMBOLS; start += slots[i++])
                codes[i] = start | (uint32_t)slots[i] << 16;
    out->size = (size_t)(bits_end(&writer) - (uint8_t *)out->data);
    return true;
}

static uint8_t *encode_plain(uint32_t *states, size_t state_count, const uint32_t *codes,
                             const uint16_t *keys, size_t count, uint8_t *words)
{
    while (count--) {
        uint32_t *state = &states[count & (state_count - 1)], code = codes[keys[count]],
                 slots = code >> 16;
        uint32_t full = *state >> (32 - SLOT_BITS) >= slots, kept = *state >> 16 * full;

        assert(slots);
        store_le(words - 2, 2, *state);
        words -= (size_t)2 * full;
        *state = kept + kept / slots * (SLOTS - slots) + (code & UINT16_MAX);
    }
    return words;
}

bool rans_encode(struct buffer *out, const uint16_t *keys, size_t count, unsigned tables)
{
    uint32_t codes[MOST_TABLES * SYMBOLS], states[MOST_STATES];
    size_t state_count = states_for(count), room = 2 * count + sizeof states + 64;
    size_t vectored =
        state_count == MOST_STATES && machine_has_avx2() ? count - count % MOST_STATES : 0;

    count_keys(keys, count, tables, codes);
    if (!write_tables(out, codes, tables) || !buffer_reserve(out, out->size + room))
        return false;
    for (size_t i = 0; i < state_count; i++)
        states[i] = LEAST_STATE;
    uint8_t *end = (uint8_t *)out->data + out->size + room;
    uint8_t *words =
        encode_plain(states, state_count, codes, keys + vectored, count - vectored, end);
#if X86_KERNELS
    /* The first CPUs with AVX-512 lower their clock for its floats. */
    if (vectored)
        words = (machine_has_avx512_bitalg() ? rans_encode_avx512 : rans_encode_avx2)(
            states, codes, keys, vectored, words);
#endif
    varint_append(out, (size_t)(end - words) / 2);
    for (size_t i = 0; i < state_count; i++)
        store_le(buffer_extend(out, 4), 4, states[i]);
    memmove(buffer_extend(out, (size_t)(end - words)), words, (size_t)(end - words));
    return true;
}

bool rans_encode_bytes(struct buffer *out, const uint8_t *bytes, size_t count)
{
    uint16_t *keys = allocate(count, sizeof *keys);

    for (size_t i = 0; keys && i < count; i++)
        keys[i] = bytes[i];
    bool good = keys && rans_encode(out, keys, count, 1);
    free(keys);
    return good;
}

KERNEL_BODY void fill_table(uint32_t *entries, const uint16_t slots[SYMBOLS])
{
    for (uint32_t symbol = 0; symbol < SYMBOLS; entries += slots[symbol++]) {
        uint32_t count = slots[symbol], entry = symbol | (count - 1) << 20;

        for (uint32_t done = 0; done < count; done += FILL_STEP)
#pragma omp simd
            for (uint32_t i = 0; i < FILL_STEP; i++)
                (entries + done)[i] = entry + (done << 8) + (i << 8);
    }
}

FOR_AVX2 static void fill_table_avx2(uint32_t *entries, const uint16_t slots[SYMBOLS])
{
    fill_table(entries, slots);
}

bool rans_open(struct rans_decoder *decoder, struct span *coded, size_t count, unsigned tables)
{
    struct bit_reader reader = {.bytes = *coded};
    uint16_t slots[SYMBOLS];
    uint64_t words;

    for (size_t table = 0; table < tables; table++)
        if (table_read(&reader, slots))
            (machine_has_avx2() ? fill_table_avx2 : fill_table)(decoder->slots + table * SLOTS,
                                                                slots);
    decoder->state_count = states_for(count);
    decoder->next = 0;
    decoder->starved = false;
    if (!bits_finish(&reader, coded) || !varint_take(coded, &words) || words > coded->size ||
        4 * decoder->state_count + 2 * words > coded->size)
        return false;
    for (size_t i = 0; i < decoder->state_count; i++, span_skip(coded, 4))
        decoder->states[i] = load_le32(coded->bytes);
    decoder->words = (struct span){coded->bytes, 2 * (size_t)words};
    span_skip(coded, decoder->words.size);
    return true;
}

static void decode_plain(struct rans_decoder *decoder, struct rans_run run)
{
    size_t mask = decoder->state_count - 1, next = decoder->next;
    struct span words = decoder->words;

    for (size_t i = 0; i < run.count; i++, next = (next + 1) & mask) {
        uint32_t state = decoder->states[next],
                 entry =
                     run.slots[(run.tables ? (size_t)run.tables[i] * SLOTS : 0) + state % SLOTS];

        state = ((entry >> 20) + 1) * (state / SLOTS) + (entry >> 8) % SLOTS;
        uint32_t empty = state < LEAST_STATE;
        run.symbols[i] = (uint8_t)entry;
        if (words.size) {
            state = state << 16 * empty | (load_le16(words.bytes) & -empty);
            span_skip(&words, (size_t)2 * empty);
        } else {
            decoder->starved |= empty;
        }
        decoder->states[next] = state;
    }
    decoder->words = words;
    decoder->next = next;
}

#if X86_KERNELS
static struct rans_run after(struct rans_run run, size_t count)
{
    return (struct rans_run){run.slots, run.tables ? run.tables + count : NULL, run.symbols + count,
                             run.count - count};
}
#endif

static void decode(struct rans_decoder *decoder, struct rans_run run)
{
#if X86_KERNELS
    if (decoder->state_count == MOST_STATES && machine_has_avx2()) {
        size_t lead = MIN(-decoder->next % MOST_STATES, run.count);

        decode_plain(decoder, (struct rans_run){run.slots, run.tables, run.symbols, lead});
        run = after(run, lead);
        run = after(run,
                    (machine_has_avx512() ? rans_decode_avx512 : rans_decode_avx2)(decoder, run));
    }
#endif
    decode_plain(decoder, run);
}

void rans_decode(struct rans_decoder *decoder, const uint8_t *tables, uint8_t *symbols,
                 size_t count)
{
    decode(decoder, (struct rans_run){decoder->slots, tables, symbols, count});
}

void rans_decode_with_table(struct rans_decoder *decoder, size_t table, uint8_t *symbols,
                            size_t count)
{
    decode(decoder, (struct rans_run){decoder->slots + table * SLOTS, NULL, symbols, count});
}

bool rans_close(const struct rans_decoder *decoder)
{
    for (size_t i = 0; i < decoder->state_count; i++)
        if (decoder->states[i] != LEAST_STATE)
            return false;
    return !decoder->starved && !decoder->words.size;
}

bool rans_decode_bytes(struct rans_decoder *decoder, struct span *coded, uint8_t *bytes,
                       size_t count)
{
    if (!rans_open(decoder, coded, count, 1))
        return false;
    if (decoder->slots[0] >> 20 == SLOTS - 1 && rans_close(decoder)) /* only one symbol */
        memset(bytes, (uint8_t)decoder->slots[0], count);
    else
        rans_decode_with_table(decoder, 0, bytes, count);
    return rans_close(decoder);
}
