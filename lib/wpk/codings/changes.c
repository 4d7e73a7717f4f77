/* Floats of which nearly all are as they were. A small step changes only the values whose last bit
 * is small, so the values are grouped by their old exponent. Each group has the gaps between its
 * changes, and their sizes, as Elias gamma codes whose lengths are symbols of rANS. */
#include "base/bits.h"
#include "base/varint.h"
#include "wpk/codings/codings.h"

enum { GROUPS = MOST_TABLES / 2, EXPONENTS = 256, LONGEST_NUMBER = 32 };

struct changes_form {
    size_t size;
    unsigned mantissa_bits,
        zeros; /* the latter at the bottom of every changed value, old and new */
    uint32_t sign;
    uint8_t groups[EXPONENTS];
};

static struct changes_form form_of(const struct number_type *type, unsigned zeros, unsigned least)
{
    struct changes_form form = {.size = type->size,
                                .mantissa_bits = type->mantissa_bits,
                                .zeros = zeros,
                                .sign = 1u << (8 * type->size - 1)};

    for (unsigned i = 0; i < EXPONENTS; i++)
        form.groups[i] = (uint8_t)MIN(i - MIN(i, least), GROUPS - 1);
    return form;
}

KERNEL_BODY uint32_t value_at(const struct changes_form *form, const uint8_t *bytes, size_t place)
{
    return form->size == 4 ? load_le32(bytes + 4 * place) : load_le16(bytes + 2 * place);
}

KERNEL_BODY unsigned exponent_of(const struct changes_form *form, uint32_t value)
{
    return (value & ~form->sign) >> form->mantissa_bits;
}

/* The floats in ascending order, with -0 as -1. */
static int64_t number_of(const struct changes_form *form, uint32_t value)
{
    int64_t magnitude = (value & ~form->sign) >> form->zeros;

    return value & form->sign ? ~magnitude : magnitude;
}

static uint32_t value_of(const struct changes_form *form, int64_t number)
{
    return ((uint32_t)(number < 0 ? ~number : number) << form->zeros & ~form->sign) |
           (number < 0 ? form->sign : 0);
}

struct change {
    uint32_t gap; /* the unchanged values of its group since the change before */
    int64_t step;
};

/* Where each group's changes start in a list of all, and where they end. */
static void find_starts(const size_t counts[GROUPS], size_t starts[GROUPS + 1])
{
    starts[0] = 0;
    for (size_t i = 0; i < GROUPS; i++)
        starts[i + 1] = starts[i] + counts[i];
}

/* The highest group is left to the exponents at which nothing has changed. */
static struct changes_form choose_form(const struct block *block, unsigned *least,
                                       size_t counts[GROUPS])
{
    struct changes_form form = form_of(block->type, 0, 0);
    uint32_t used = 1u << form.mantissa_bits;
    size_t by_exponent[EXPONENTS] = {0};
    unsigned highest = 0;

    for (size_t i = 0; i < block->count; i++) {
        uint32_t new = value_at(&form, block->bytes, i), old = value_at(&form, block->old, i);

        if (new == old)
            continue;
        used |= new | old;
        by_exponent[exponent_of(&form, old)]++;
        highest = MAX(highest, exponent_of(&form, old));
    }
    *least = highest - MIN(highest, GROUPS - 2);
    form = form_of(block->type, (unsigned)__builtin_ctz(used), *least);
    for (size_t i = 0; i < EXPONENTS; i++)
        counts[form.groups[i]] += by_exponent[i];
    return form;
}

static void list_changes(const struct changes_form *form, const struct block *block,
                         const size_t starts[GROUPS], struct change *changes)
{
    uint32_t gaps[GROUPS] = {0};
    size_t next[GROUPS];

    memcpy(next, starts, sizeof next);
    for (size_t i = 0; i < block->count; i++) {
        uint32_t new = value_at(form, block->bytes, i), old = value_at(form, block->old, i);
        unsigned group = form->groups[exponent_of(form, old)];

        if (new == old) {
            gaps[group]++;
        } else {
            changes[next[group]++] = (struct change){
                .gap = gaps[group], .step = number_of(form, new) - number_of(form, old)};
            gaps[group] = 0;
        }
    }
}

/* Writes the bits below the highest, and returns the key of the length. */
static uint16_t put_number(struct bit_writer *raw, size_t table, uint32_t number)
{
    unsigned length = number ? 32 - (unsigned)__builtin_clz(number) : 0;

    if (length)
        bits_put(raw, number ^ 1u << (length - 1), length - 1);
    return (uint16_t)(table * SYMBOLS + length);
}

static bool encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    size_t counts[GROUPS] = {0}, starts[GROUPS + 1];
    unsigned least;
    struct changes_form form = choose_form(block, &least, counts);

    find_starts(counts, starts);
    size_t total = starts[GROUPS];
    if (total > block->count / CHANGES_SHARE)
        return true;
    uint16_t *keys = workspace_keys(space, 2 * total + 1);
    if (!keys || !buffer_reserve(&space->side, (total + 1) * sizeof(struct change)) ||
        !buffer_reserve(&space->raw, 8 * (total + 1)) || !varint_append(out, form.zeros) ||
        !varint_append(out, least))
        return false;
    struct change *changes = space->side.data;
    struct bit_writer raw = {.at = space->raw.data};
    list_changes(&form, block, starts, changes);
    for (size_t group = 0; group < GROUPS; group++) {
        if (!varint_append(out, counts[group]))
            return false;
        for (size_t i = starts[group]; i < starts[group + 1]; i++) {
            int64_t step = changes[i].step;

            keys[2 * i] = put_number(&raw, group, changes[i].gap);
            keys[2 * i + 1] = put_number(&raw, GROUPS + group, (uint32_t)(step < 0 ? -step : step));
            bits_put(&raw, step < 0, 1);
        }
    }
    return rans_encode(out, keys, 2 * total, MOST_TABLES) &&
           buffer_append(out, space->raw.data,
                         (size_t)(bits_end(&raw) - (uint8_t *)space->raw.data));
}

static uint32_t get_number(struct bit_reader *raw, unsigned length)
{
    return length ? 1u << (length - 1) | bits_get(raw, length - 1) : 0;
}

static bool read_group(struct rans_decoder *decoder, struct bit_reader *raw, size_t group,
                       struct change *changes, size_t count)
{
    uint8_t tables[STRIP_VALUES], lengths[STRIP_VALUES];

    for (size_t i = 0; i < MIN(STRIP_VALUES, 2 * count); i++)
        tables[i] = (uint8_t)(i % 2 * GROUPS + group);
    for (size_t size; (size = MIN(count, STRIP_VALUES / 2)); count -= size) {
        rans_decode(decoder, tables, lengths, 2 * size);
        for (size_t i = 0; i < size; i++, changes++) {
            if (MAX(lengths[2 * i], lengths[2 * i + 1]) > LONGEST_NUMBER)
                return false;
            changes->gap = get_number(raw, lengths[2 * i]);
            changes->step = get_number(raw, lengths[2 * i + 1]);
            changes->step = bits_get(raw, 1) ? -changes->step : changes->step;
        }
    }
    return true;
}

/* Returns whether every change has found its value. */
static bool apply_changes(const struct changes_form *form, const struct block *block,
                          const size_t starts[GROUPS + 1], const struct change *changes)
{
    uint32_t gaps[GROUPS];
    size_t next[GROUPS];

    for (size_t group = 0; group < GROUPS; group++) {
        next[group] = starts[group];
        gaps[group] = next[group] < starts[group + 1] ? changes[next[group]].gap : UINT32_MAX;
    }
    memcpy(block->bytes, block->old, block->count * form->size);
    for (size_t i = 0; i < block->count; i++) {
        uint32_t old = value_at(form, block->old, i);
        unsigned group = form->groups[exponent_of(form, old)];

        if (gaps[group]--)
            continue;
        store_le(block->bytes + i * form->size, form->size,
                 value_of(form, number_of(form, old) + changes[next[group]++].step));
        gaps[group] = next[group] < starts[group + 1] ? changes[next[group]].gap : UINT32_MAX;
    }
    return memcmp(next, starts + 1, sizeof next) == 0;
}

static bool decode(struct workspace *space, struct span coded, const struct block *block)
{
    size_t counts[GROUPS], starts[GROUPS + 1];
    uint64_t zeros, least, count;

    if (!varint_take(&coded, &zeros) || zeros > block->type->mantissa_bits ||
        !varint_take(&coded, &least) || least >= EXPONENTS)
        return false;
    for (size_t i = 0; i < GROUPS; counts[i++] = (size_t)count)
        if (!varint_take(&coded, &count) || count > block->count)
            return false;
    find_starts(counts, starts);
    if (starts[GROUPS] > block->count / CHANGES_SHARE ||
        !buffer_reserve(&space->side, (starts[GROUPS] + 1) * sizeof(struct change)) ||
        !rans_open(&space->decoder, &coded, 2 * starts[GROUPS], MOST_TABLES))
        return false;
    struct changes_form form = form_of(block->type, (unsigned)zeros, (unsigned)least);
    struct change *changes = space->side.data;
    struct bit_reader raw = {.bytes = coded};
    for (size_t group = 0; group < GROUPS; group++)
        if (!read_group(&space->decoder, &raw, group, changes + starts[group], counts[group]))
            return false;
    return rans_close(&space->decoder) && bits_finish(&raw, &coded) && !coded.size &&
           apply_changes(&form, block, starts, changes);
}

const struct coding coding_changes = {is_float_type, encode, decode};
