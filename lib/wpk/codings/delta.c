/* Floats against their old values. With the floats numbered in order, a change is a whole number.
 * Its symbol is its direction, its length and its top bits. The length that is expected, from the
 * usual change in its row and column and from the old exponent, chooses the table. */
#include <math.h>

#include "base/bits.h"
#include "base/machine.h"
#include "base/varint.h"
#include "wpk/codings/codings.h"

struct delta_form {
    size_t size;
    unsigned mantissa_bits, zeros; /* the latter at the bottom of every value, old and new */
    uint32_t sign;
    int exponent_offset; /* to that of an f32 */
};

static struct delta_form form_of(const struct number_type *type)
{
    return (struct delta_form){type->size, type->mantissa_bits, .sign = 1u << (8 * type->size - 1),
                               .exponent_offset = type->mantissa_bits == 10 ? 127 - 15 : 0};
}

KERNEL_BODY uint32_t value_at(const struct delta_form *form, const uint8_t *bytes, size_t place)
{
    return form->size == 4 ? load_le32(bytes + 4 * place) : load_le16(bytes + 2 * place);
}

/* Near enough, for an f16 that is subnormal. */
KERNEL_BODY float as_float(const struct delta_form *form, uint32_t value)
{
    uint32_t magnitude = ((value & ~form->sign) << (23 - form->mantissa_bits)) +
                         ((uint32_t)form->exponent_offset << 23);

    return float_of_bits(MIN(magnitude, 0x7e000000) | (value & form->sign)
                                                          << (32 - 8 * form->size));
}

static void choose_tables(const struct delta_form *form, const struct scales *scales,
                          const uint8_t *old, size_t first, size_t count, uint8_t *tables)
{
    int bits = (int)(form->mantissa_bits - form->zeros), most = bits + 6;
    uint16_t expected[STRIP_VALUES];

    scales_fill(scales, first, count, expected);
    for (size_t i = 0; i < count; i++) {
        int exponent =
            (int)((value_at(form, old, first + i) & ~form->sign) >> form->mantissa_bits) +
            form->exponent_offset;

        tables[i] = (uint8_t)MIN(MAX(expected[i] / 4 - exponent + bits + 3, 0), most);
    }
}

/* Numbers rise away from zero on the side of `old`. */
KERNEL_BODY int64_t number_of(const struct delta_form *form, uint32_t value, uint32_t old)
{
    return (int64_t)((value & ~form->sign) >> form->zeros) ^
           -(int64_t)(((value ^ old) & form->sign) != 0);
}

/* A change under 8 is its own class. Each further length has four. */
KERNEL_BODY unsigned raw_bits_of_class(unsigned class)
{
    return MAX(class / 4, 1) - 1;
}

static bool encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    struct delta_form form = form_of(block->type);
    uint16_t *keys = workspace_keys(space, block->count);
    uint32_t used = 1u << form.mantissa_bits;
    uint8_t tables[STRIP_VALUES];

    if (!keys || !buffer_reserve(&space->raw, block->count * form.size + 8))
        return false;
    for (size_t i = 0; i < block->count; i++) {
        uint32_t new = value_at(&form, block->bytes, i), old = value_at(&form, block->old, i);

        used |= new | old;
        keys[i] =
            (uint16_t)(bits_of_float(fabsf(as_float(&form, new) - as_float(&form, old))) >> 21);
    }
    form.zeros = (unsigned)__builtin_ctz(used);
    if (!varint_append(out, form.zeros) ||
        !scales_write(&space->scales, keys, block->count, block->row, out))
        return false;
    struct bit_writer raw = {.at = space->raw.data};
    for (size_t i = 0; i < block->count; i++) {
        if (i % STRIP_VALUES == 0)
            choose_tables(&form, &space->scales, block->old, i, MIN(STRIP_VALUES, block->count - i),
                          tables);
        uint32_t old = value_at(&form, block->old, i);
        int64_t change =
            number_of(&form, value_at(&form, block->bytes, i), old) - number_of(&form, old, old);
        uint32_t size = (uint32_t)(change < 0 ? -change : change);
        unsigned bits = 29 - (unsigned)__builtin_clz(size | 4), class = 4 * bits + (size >> bits);

        keys[i] = (uint16_t)((unsigned)tables[i % STRIP_VALUES] << 8 | class << 1 | (change < 0));
        bits_put(&raw, size & ((1u << bits) - 1), bits);
    }
    return rans_encode(out, keys, block->count, MOST_TABLES) &&
           buffer_append(out, space->raw.data,
                         (size_t)(bits_end(&raw) - (uint8_t *)space->raw.data));
}

KERNEL_BODY void apply_changes(const struct delta_form *form, const struct block *block,
                               size_t first, size_t count, const uint8_t *symbols,
                               struct bit_reader *raw)
{
    const uint8_t *olds = block->old;
    uint8_t *out = block->bytes;

    for (size_t i = 0; i < count; i++) {
        uint32_t old = value_at(form, olds, first + i);
        unsigned class = symbols[i] >> 1, bits = raw_bits_of_class(class);
        int64_t size = (int64_t)(class - 4 * bits) << bits | bits_get(raw, bits),
                negative = -(symbols[i] & 1);
        int64_t number = number_of(form, old, old) + ((size ^ negative) - negative),
                crossed = -(number < 0);
        uint32_t value = ((uint32_t)(number ^ crossed) << form->zeros & (form->sign - 1)) |
                         ((old ^ (uint32_t)crossed) & form->sign);

        if (form->size == 4)
            store_le32(out + 4 * (first + i), value);
        else
            store_le16(out + 2 * (first + i), (uint16_t)value);
    }
}

static bool decode(struct workspace *space, struct span coded, const struct block *block)
{
    struct delta_form form = form_of(block->type);
    uint8_t tables[STRIP_VALUES], symbols[STRIP_VALUES];
    uint64_t zeros;

    if (!varint_take(&coded, &zeros) || zeros > form.mantissa_bits ||
        !scales_read(&space->scales, &space->decoder, &coded, block->count) ||
        !rans_open(&space->decoder, &coded, block->count, MOST_TABLES))
        return false;
    struct bit_reader raw = {.bytes = coded};
    form.zeros = (unsigned)zeros;
    for (size_t first = 0; first < block->count; first += STRIP_VALUES) {
        size_t count = MIN(STRIP_VALUES, block->count - first);

        choose_tables(&form, &space->scales, block->old, first, count, tables);
        rans_decode(&space->decoder, tables, symbols, count);
        apply_changes(&form, block, first, count, symbols, &raw);
    }
    return rans_close(&space->decoder) && bits_finish(&raw, &coded) && !coded.size;
}

const struct coding coding_delta = {is_float_type, encode, decode};
