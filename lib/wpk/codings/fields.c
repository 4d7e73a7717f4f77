/* Integers and ggml's quantized blocks, as records of one-byte fields with a table for each kind. A
 * record is a block's side bytes and then its values, which get a byte each if they have 5 or 6
 * bits. */
#include "base/bits.h"
#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"
#include "wpk/codings/codings.h"

struct record_form {
    size_t side, size;
    unsigned tables;
    uint8_t table_of[LONGEST_RECORD];
};

static struct record_form form_of(const struct number_type *type)
{
    struct record_form form = {.side = strlen(type->side)};

    form.size =
        !type->high_bits ? type->size : form.side + (type->high_bits == HIGH_OF_Q5 ? 32 : 256);
    for (size_t i = 0; i < form.side; i++)
        form.tables = (form.table_of[i] = (uint8_t)(type->side[i] - '0')) + 1u;
    memset(form.table_of + form.side, (int)form.tables++, form.size - form.side);
    return form;
}

/* Where the bits of 32 values in a row lie: their low four at one shift in 32 bytes, and the others
 * at another in 32 more. */
struct run {
    size_t low, high;
    unsigned low_shift, high_shift, high_mask;
};

KERNEL_BODY struct run run_of(enum high_bits kind, unsigned number)
{
    return kind == HIGH_OF_Q5_K
               ? (struct run){32 + number / 2 * 32, 0, number % 2 * 4, number, 1}
               : (struct run){number / 4 * 64 + number % 2 * 32, 128 + number / 4 * 32,
                              number / 2 % 2 * 4, number % 4 * 2, 3};
}

KERNEL_BODY void split_runs(enum high_bits kind, const uint8_t *restrict packed,
                            uint8_t *restrict values)
{
#pragma GCC unroll 8
    for (unsigned number = 0; number < 8; number++) {
        struct run run = run_of(kind, number);

#pragma omp simd
        for (size_t i = 0; i < 32; i++)
            values[32 * number + i] =
                (uint8_t)((packed[run.low + i] >> run.low_shift & 15) |
                          (packed[run.high + i] >> run.high_shift & run.high_mask) << 4);
    }
}

KERNEL_BODY void join_runs(enum high_bits kind, const uint8_t *restrict values,
                           uint8_t *restrict packed)
{
    memset(packed, 0, kind == HIGH_OF_Q5_K ? 160 : 192);
#pragma GCC unroll 8
    for (unsigned number = 0; number < 8; number++) {
        struct run run = run_of(kind, number);

#pragma omp simd
        for (size_t i = 0; i < 32; i++) {
            packed[run.low + i] |= (uint8_t)((values[32 * number + i] & 15) << run.low_shift);
            packed[run.high + i] |=
                (uint8_t)((values[32 * number + i] >> 4 & run.high_mask) << run.high_shift);
        }
    }
}

/* q5_0 and q5_1 have a word of high bits, and then the low four of values i and i + 16 in byte i. A
 * multiplication moves eight bits to eight bytes. */
KERNEL_BODY void split_q5(const uint8_t *packed, uint8_t *values)
{
    for (size_t i = 0; i < 4; i++) {
        uint64_t high =
            ((packed[i] * EACH_BYTE & UINT64_C(0x8040201008040201)) + 0x7f * EACH_BYTE) >> 3 &
            16 * EACH_BYTE;

        store_le(values + 8 * i, 8,
                 (load_le(packed + 4 + i % 2 * 8, 8) >> i / 2 * 4 & 15 * EACH_BYTE) | high);
    }
}

KERNEL_BODY void join_q5(const uint8_t *values, uint8_t *packed)
{
    for (size_t i = 0; i < 4; i++)
        packed[i] = low_bit_of_each(load_le(values + 8 * i, 8) >> 4);
    for (size_t i = 0; i < 16; i += 8)
        store_le(packed + 4 + i, 8,
                 (load_le(values + i, 8) & 15 * EACH_BYTE) |
                     (load_le(values + 16 + i, 8) & 15 * EACH_BYTE) << 4);
}

KERNEL_BODY void copy_side(uint8_t *to, const uint8_t *from, size_t size)
{
    for (size_t i = 0; i < size; i += 2)
        store_le16(to + i, load_le16(from + i));
}

static void split_blocks(const struct number_type *type, const struct record_form *form,
                         const uint8_t *blocks, size_t count, uint8_t *records)
{
    for (; count--; blocks += type->size, records += form->size) {
        copy_side(records, blocks + type->side_at, form->side);
        if (type->high_bits == HIGH_OF_Q5)
            split_q5(blocks + form->side, records + form->side);
        else if (type->high_bits == HIGH_OF_Q5_K)
            split_runs(HIGH_OF_Q5_K, blocks + form->side, records + form->side);
        else
            split_runs(HIGH_OF_Q6_K, blocks, records + form->side);
    }
}

static void join_blocks(const struct number_type *type, const struct record_form *form,
                        const uint8_t *records, size_t count, uint8_t *blocks)
{
    for (; count--; blocks += type->size, records += form->size) {
        copy_side(blocks + type->side_at, records, form->side);
        if (type->high_bits == HIGH_OF_Q5)
            join_q5(records + form->side, blocks + form->side);
        else if (type->high_bits == HIGH_OF_Q5_K)
            join_runs(HIGH_OF_Q5_K, records + form->side, blocks + form->side);
        else
            join_runs(HIGH_OF_Q6_K, records + form->side, blocks);
    }
}

enum { STRIP_SIZE = MOST_STATES * LONGEST_RECORD };

/* Returns the records in a strip, which is whole rounds of the states. */
static size_t fill_tables(const struct record_form *form, uint8_t tables[STRIP_SIZE])
{
    size_t records = STRIP_SIZE / form->size / MOST_STATES * MOST_STATES;

    for (size_t i = 0; i < records; i++)
        memcpy(tables + i * form->size, form->table_of, form->size);
    return records;
}

static bool encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    struct record_form form = form_of(block->type);
    uint16_t *keys = workspace_keys(space, block->count * form.size);
    uint8_t tables[STRIP_SIZE], split[STRIP_SIZE];

    for (size_t first = 0, most = fill_tables(&form, tables); keys && first < block->count;
         first += most) {
        size_t count = MIN(most, block->count - first), size = count * form.size;
        const uint8_t *fields = block->bytes + first * block->type->size;
        uint16_t *own = keys + first * form.size;

        if (block->type->high_bits) {
            split_blocks(block->type, &form, fields, count, split);
            fields = split;
        }
#pragma omp simd
        for (size_t i = 0; i < size; i++)
            own[i] = (uint16_t)(tables[i] << 8 | fields[i]);
    }
    return keys && rans_encode(out, keys, block->count * form.size, form.tables);
}

static bool decode(struct workspace *space, struct span coded, const struct block *block)
{
    struct record_form form = form_of(block->type);
    uint8_t tables[STRIP_SIZE], split[STRIP_SIZE];

    if (!rans_open(&space->decoder, &coded, block->count * form.size, form.tables))
        return false;
    for (size_t first = 0, most = fill_tables(&form, tables); first < block->count; first += most) {
        size_t count = MIN(most, block->count - first);
        uint8_t *out = block->bytes + first * block->type->size;

        rans_decode(&space->decoder, tables, block->type->high_bits ? split : out,
                    count * form.size);
        if (block->type->high_bits)
            join_blocks(block->type, &form, split, count, out);
    }
    return rans_close(&space->decoder) && !coded.size;
}

static bool suits(const struct number_type *type)
{
    return !is_float_type(type) && !coding_steps.suits(type);
}

const struct coding coding_fields = {suits, encode, decode};
