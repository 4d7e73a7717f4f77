#include "rans.h"

#include <math.h>
#include <stdlib.h>

#include "base/huge.h"
#include "base/varint.h"
#include "tilepack/fast/number.h"
#include "tilepack/file.h"

enum { KEYS = MOST_CONTEXTS << 8, TOKEN_BITS = 3, LEAST_LOW_BITS = 4, MOST_LOW_BITS = 12 };

/* A table is stored as the square roots of its counts, whose errors are all about the same. */
struct table_model {
    struct number_model length, steps[8]; /* [bit length of the root before] */
};

/* How to encode one key. The reciprocal replaces a division by the frequency. */
struct encoding {
    uint32_t reciprocal;
    uint16_t frequency, first_slot;
    uint8_t shift;
};

void photo_rans_to_tokens(struct photo_rans *rans, uint16_t values[LANES])
{
    for (uint16_t *value = values; value < values + LANES; value++) {
        if (*value < LARGE_RESIDUAL)
            continue;
        unsigned low_bits = bit_length(*value, 16) - 1 - TOKEN_BITS;

        bits_put(&rans->low_writer, *value & ((1u << low_bits) - 1), low_bits);
        *value = (uint16_t)(LARGE_RESIDUAL + 8 * (low_bits - LEAST_LOW_BITS) +
                            (*value >> low_bits) % 8u);
    }
}

void photo_rans_from_tokens(struct photo_rans *rans, uint16_t values[LANES])
{
    for (uint16_t *value = values; value < values + LANES; value++) {
        if (*value < LARGE_RESIDUAL)
            continue;
        unsigned low_bits = (*value - LARGE_RESIDUAL) / 8u + LEAST_LOW_BITS;

        *value = (uint16_t)((8 + *value % 8u) << low_bits | bits_get(&rans->low_reader, low_bits));
    }
}

/* Each token in use gets one slot, and its share of the rest. The commonest, or with none the
 * first, gets what rounding leaves. */
static void share_slots(const uint16_t roots[TOKENS], uint16_t frequencies[TOKENS])
{
    uint64_t total = 0, spare = SLOTS, given = 0;
    size_t commonest = 0;

    for (size_t i = 0; i < TOKENS; i++) {
        total += (uint64_t)roots[i] * roots[i];
        spare -= roots[i] > 0;
        commonest = roots[i] > roots[commonest] ? i : commonest;
    }
    for (size_t i = 0; i < TOKENS; i++)
        given += frequencies[i] =
            roots[i] ? (uint16_t)(1 + spare * roots[i] * roots[i] / total) : 0;
    frequencies[commonest] += (uint16_t)(SLOTS - given);
}

/* Codes one table, from `counts` if encoding. */
static void code_table(struct ans *ans, struct table_model *model, const uint32_t *counts,
                       uint16_t frequencies[TOKENS])
{
    uint16_t roots[TOKENS] = {0}, before = 0;
    uint32_t length = 0;

    for (uint32_t i = 0; counts && i < TOKENS; i++)
        if (counts[i]) {
            roots[i] = (uint16_t)(sqrt(counts[i]) + 0.5);
            length = i + 1;
        }
    length = number_code(ans, &model->length, length);
    for (uint32_t i = 0; i < MIN(length, TOKENS); i++) {
        uint32_t step =
            number_code(ans, &model->steps[bit_length(before, 7)], zigzag(roots[i] - before));

        roots[i] = before = (uint16_t)(before + unzigzag(step));
    }
    share_slots(roots, frequencies);
}

bool photo_rans_open_encoder(struct photo_rans *rans, size_t contexts, size_t most_keys)
{
    *rans = (struct photo_rans){.contexts = contexts,
                                .keys = huge_allocate((most_keys + LANES) * sizeof *rans->keys, 0)};
    return (rans->next_key = rans->keys);
}

static size_t low_bytes_written(const struct photo_rans *rans)
{
    return rans->low_writer.at ? (size_t)(rans->low_writer.at - (uint8_t *)rans->low_bytes.data)
                               : 0;
}

bool photo_rans_prepare(struct photo_rans *rans, size_t count)
{
    if (rans->decoding)
        return rans->words <= rans->words_end || fail_damaged("a band's residuals end too soon");
    size_t written = rans->low_bytes.size = low_bytes_written(rans);
    if (!buffer_extend(&rans->low_bytes, count * MOST_LOW_BITS / 8 + 2 * sizeof(uint64_t)))
        return false;
    rans->low_writer.at = (uint8_t *)rans->low_bytes.data + written;
    return true;
}

static void fill_encodings(struct encoding *encodings, const uint16_t frequencies[TOKENS])
{
    for (uint32_t i = 0, slot = 0; slot < SLOTS; slot += frequencies[i++]) {
        if (!frequencies[i])
            continue;
        uint32_t shift = 31 + bit_length(frequencies[i] - 1u, SLOT_BITS);

        encodings[i] = (struct encoding){
            .reciprocal = (uint32_t)((((uint64_t)1 << shift) - 1) / frequencies[i] + 1),
            .frequency = frequencies[i],
            .first_slot = (uint16_t)slot,
            .shift = (uint8_t)shift,
        };
    }
}

/* A key gives at most one word, so the words overwrite the keys that are done with, from the end.
 * Returns the first word. */
static uint16_t *encode_keys(struct photo_rans *rans, const struct encoding *encodings)
{
    uint16_t *word = rans->next_key + LANES;
    uint32_t states[LANES];

    for (size_t lane = 0; lane < LANES; lane++)
        states[lane] = LEAST_STATE;
    for (const uint16_t *keys = rans->next_key; keys > rans->keys; keys -= LANES)
#pragma GCC unroll 16
        for (size_t back = 1; back <= LANES; back++) {
            const struct encoding *encoding = &encodings[*(keys - back)];
            uint32_t state = states[LANES - back];
            bool spills = state >> (31 - SLOT_BITS) >= encoding->frequency;

            store_le16(word - 1, (uint16_t)state);
            word -= spills;
            state >>= 16 * spills;
            uint32_t quotient =
                (uint32_t)((uint64_t)state * encoding->reciprocal >> encoding->shift);
            states[LANES - back] =
                state + encoding->first_slot + quotient * (SLOTS - encoding->frequency);
        }
    memcpy(rans->states, states, sizeof states);
    return word;
}

static bool write_streams(struct photo_rans *rans, const uint16_t *word, struct sink sink)
{
    size_t low_size = low_bytes_written(rans) + (rans->low_writer.count > 0);
    uint8_t states[4 * LANES];

    for (size_t lane = 0; lane < LANES; lane++)
        store_le32(states + 4 * lane, rans->states[lane]);
    return tpk_write_varint(low_size, sink) && sink_write(sink, rans->low_bytes.data, low_size) &&
           sink_write(sink, states, sizeof states) &&
           sink_write(sink, word, 2 * (size_t)(rans->next_key + LANES - word));
}

bool photo_rans_finish_encoder(struct photo_rans *rans, struct ans *ans)
{
    struct {
        uint32_t counts[KEYS];
        struct encoding encodings[KEYS];
        struct table_model model;
    } *tables = allocate(1, sizeof *tables);
    uint16_t frequencies[TOKENS];

    if (!tables)
        return false;
    for (const uint16_t *keys = rans->keys; keys < rans->next_key; keys += LANES)
#pragma GCC unroll 16
        for (size_t lane = 0; lane < LANES; lane++)
            tables->counts[keys[lane]]++;
    for (size_t context = IDLE_CONTEXT + 1; context < rans->contexts; context++) {
        code_table(ans, &tables->model, &tables->counts[context << 8], frequencies);
        fill_encodings(&tables->encodings[context << 8], frequencies);
    }
    fill_encodings(&tables->encodings[IDLE_CONTEXT << 8], (uint16_t[TOKENS]){SLOTS});
    bool good =
        ans_finish(ans) && write_streams(rans, encode_keys(rans, tables->encodings), ans->sink);
    free(tables);
    return good;
}

static void fill_slots(uint32_t *slots, const uint16_t frequencies[TOKENS])
{
    for (uint32_t token = 0; token < TOKENS; slots += frequencies[token++]) {
        uint32_t count = frequencies[token], first = token | (count - 1) << 20;

#pragma omp simd
        for (uint32_t place = 0; place < count; place++)
            slots[place] = first | place << 8;
    }
}

bool photo_rans_open_decoder(struct photo_rans *rans, size_t contexts, struct ans *ans)
{
    struct table_model model = {0};
    uint16_t frequencies[TOKENS];
    uint64_t low_size;

    *rans = (struct photo_rans){.decoding = true,
                                .contexts = contexts,
                                .slots = huge_allocate(contexts * SLOTS * sizeof *rans->slots, 0)};
    if (!rans->slots)
        return false;
    for (size_t context = IDLE_CONTEXT + 1; context < rans->contexts; context++) {
        code_table(ans, &model, NULL, frequencies);
        fill_slots(&rans->slots[context * SLOTS], frequencies);
    }
    fill_slots(&rans->slots[IDLE_CONTEXT * SLOTS], (uint16_t[TOKENS]){SLOTS});
    if (!ans_finish(ans))
        return false;
    struct span rest = ans->ahead;
    if (!varint_take(&rest, &low_size) || low_size > rest.size ||
        rest.size - low_size < sizeof rans->states)
        return fail_damaged("a band ends before its residuals");
    rans->low_reader.bytes = (struct span){rest.bytes, (size_t)low_size};
    rans->words = rest.bytes + low_size;
    rans->words_end = rest.bytes + rest.size;
    for (size_t lane = 0; lane < LANES; lane++, rans->words += 4)
        if ((rans->states[lane] = load_le32(rans->words)) > INT32_MAX)
            return fail_damaged("a band has an invalid rANS state");
    return true;
}

bool photo_rans_finish_decoder(struct photo_rans *rans)
{
    struct span rest;

    for (size_t lane = 0; lane < LANES; lane++)
        if (rans->states[lane] != LEAST_STATE)
            return fail_damaged("a band has the wrong final rANS state");
    return (rans->words == rans->words_end && bits_finish(&rans->low_reader, &rest) &&
            !rest.size) ||
           fail_damaged("a band's residuals have the wrong length");
}

void photo_rans_close(struct photo_rans *rans)
{
    free(rans->keys);
    free(rans->slots);
    buffer_free(&rans->low_bytes);
}
