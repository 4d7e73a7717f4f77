#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"
#include "wpk/codings/floats.h"

struct encoder {
    struct workspace *space;
    const struct block *block;
    uint16_t *keys; /* they start as the levels */
    uint8_t *widths, *raw;
    bool sparse, failed;
    size_t exceptions, after_exception;
};

KERNEL_BODY uint32_t value_at(struct float_form form, const uint8_t *bytes, size_t place)
{
    return form.size == 4 ? load_le32(bytes + 4 * place) : load_le16(bytes + 2 * place);
}

/* The 16 bits that have its sign and its level. */
KERNEL_BODY uint16_t top_at(struct float_form form, const uint8_t *bytes, size_t place)
{
    return load_le16(bytes + form.size * place + form.size - 2);
}

/* The OR of values of 2 or 4 bytes. By words, there are few lanes to join at the end. */
KERNEL_BODY uint32_t bits_in_use(const uint8_t *bytes, size_t count, size_t size)
{
    size_t words = count * size / 8;
    uint64_t used = load_le(bytes + 8 * words, count * size % 8);

#pragma omp simd reduction(| : used)
    for (size_t i = 0; i < words; i++)
        used |= load_le(bytes + 8 * i, 8);
    used |= used >> 32;
    return size == 4 ? (uint32_t)used : (uint16_t)(used | used >> 16);
}

/* Returns how many values are zero. Sums of 16 bits keep the vectors narrow. */
KERNEL_BODY size_t find_levels(struct float_form form, const struct block *block, uint16_t *levels)
{
    const uint8_t *bytes = block->bytes;
    size_t zeros = block->count;

    for (size_t first = 0; first < block->count; first += 1 << 15) {
        size_t end = MIN(block->count, first + (1 << 15));
        uint16_t nonzero = 0;

#pragma omp simd reduction(+ : nonzero)
        for (size_t i = first; i < end; i++) {
            uint16_t top = top_at(form, bytes, i) & INT16_MAX;

            levels[i] = top >> form.raw_bits % 16;
            top |= form.size == 4 ? load_le16(bytes + 4 * i) : 0;
            nonzero = (uint16_t)(nonzero + MIN(top, 1));
        }
        zeros -= nonzero;
    }
    return zeros;
}

static void add_exception(struct encoder *encoder, size_t place, uint32_t level)
{
    struct buffer *list = &encoder->space->exceptions;

    encoder->failed |=
        !varint_append(list, place - encoder->after_exception) || !varint_append(list, level);
    encoder->after_exception = place + 1;
    encoder->exceptions++;
}

/* Gives exceptions their keys, and takes the zeros of a sparse block out. Returns how many stay. */
static size_t settle_group(struct encoder *encoder, struct float_form form, size_t first,
                           size_t count, const uint16_t *expected, struct raw_group *raw)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t value = value_at(form, encoder->block->bytes, first + i),
                 level = value >> form.raw_bits & level_mask(form);
        uint16_t step = (uint16_t)(level - (expected[i] & ~3u) + EXPECTED_STEP),
                 *key = &encoder->keys[first + i];
        bool zero = !level && !(value & ((1u << form.raw_bits) - 1));

        if (level ? !step || step > HIGHEST_STEP : encoder->sparse && !zero) {
            add_exception(encoder, first + i, level);
            *key = (uint16_t)((expected[i] & 3) << 8 | EXPECTED_STEP << 1 | (*key & 1));
        }
        for (size_t j = 0; j < form.size - 1; j++)
            raw->bytes[j][kept] = raw->bytes[j][i];
        kept += !(encoder->sparse && zero);
    }
    return kept;
}

/* Turns levels into keys. Returns whether any has no step. */
KERNEL_BODY bool make_keys(struct float_form form, const uint8_t *bytes, size_t count,
                           const uint16_t *expected, uint16_t *keys)
{
    uint16_t beyond = 0;

#pragma omp simd reduction(| : beyond)
    for (size_t i = 0; i < count; i++) {
        uint16_t step = (uint16_t)(keys[i] - (expected[i] & ~3u) + EXPECTED_STEP),
                 some = keys[i] ? UINT16_MAX : 0;

        beyond |= (uint16_t)((step | (uint16_t)(step - 1)) & some);
        keys[i] = (uint16_t)((uint16_t)((expected[i] & 3) << 8) | (uint16_t)((step & some) << 1) |
                             top_at(form, bytes, i) >> 15);
    }
    return beyond > HIGHEST_STEP;
}

/* Returns their width. The bits above that are left in, as the planes do not take them. */
KERNEL_BODY unsigned take_raw(struct float_form form, const uint8_t *bytes, size_t count,
                              struct raw_group *raw)
{
    unsigned zeros =
        (unsigned)__builtin_ctz(bits_in_use(bytes, count, form.size) | 1u << form.raw_bits);

    if (form.size == 2) {
        uint16_t factor = (uint16_t)(256 >> zeros); /* a shift would be done in 32 bits */

#pragma omp simd
        for (size_t i = 0; i < count; i++)
            raw->bytes[0][i] = (uint8_t)((uint16_t)(load_le16(bytes + 2 * i) * factor) >> 8);
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            uint32_t bits = load_le32(bytes + 4 * i) >> zeros;

            raw->bytes[0][i] = (uint8_t)bits;
            raw->bytes[1][i] = (uint8_t)(bits >> 8);
            raw->bytes[2][i] = (uint8_t)(bits >> 16);
        }
    }
    return form.raw_bits - zeros;
}

KERNEL_BODY void encode_group(struct float_form form, struct encoder *encoder, size_t first,
                              size_t count, const uint16_t *expected, bool settles)
{
    const uint8_t *bytes = encoder->block->bytes + first * form.size;
    struct raw_group raw;
    unsigned width = take_raw(form, bytes, count, &raw);

    encoder->widths[first / GROUP] = (uint8_t)width;
    size_t kept = settles ? settle_group(encoder, form, first, count, expected, &raw) : count;
    encoder->raw = kept == GROUP ? planes_put(encoder->raw, &raw, GROUP, width)
                                 : planes_put(encoder->raw, &raw, kept, width);
}

KERNEL_BODY void encode_strip(struct float_form form, struct encoder *encoder, size_t first,
                              size_t count)
{
    uint16_t expected[STRIP_VALUES];
    size_t at = 0;

    scales_fill(&encoder->space->scales, first, count, expected);
    bool settles = make_keys(form, encoder->block->bytes + first * form.size, count, expected,
                             encoder->keys + first) ||
                   encoder->sparse;
    for (; at + GROUP <= count; at += GROUP)
        encode_group(form, encoder, first + at, GROUP, expected + at, settles);
    if (at < count)
        encode_group(form, encoder, first + at, count - at, expected + at, settles);
}

/* Leaving the zeros out rounds each group up to whole bytes, and is slower. */
KERNEL_BODY bool encode(struct float_form form, struct encoder *encoder, struct buffer *out)
{
    const struct block *block = encoder->block;

    encoder->sparse = find_levels(form, block, encoder->keys) * form.raw_bits > block->count / 6;
    if (!varint_append(out, encoder->sparse ? SPARSE : DENSE) ||
        !scales_write(&encoder->space->scales, encoder->keys, block->count, block->row, out))
        return false;
    for (size_t first = 0; first < block->count; first += STRIP_VALUES)
        encode_strip(form, encoder, first, MIN(STRIP_VALUES, block->count - first));
    return !encoder->failed;
}

FOR_AVX2 static bool encode_avx2(struct encoder *encoder, struct buffer *out)
{
    return FOR_EACH_FORM(encoder->block->type, encode, encoder, out);
}

bool floats_encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    size_t groups = (block->count + GROUP - 1) / GROUP;
    struct encoder encoder = {space, block, .keys = workspace_keys(space, block->count)};

    space->exceptions.size = 0;
    if (!encoder.keys || !buffer_reserve(&space->side, groups) ||
        !buffer_reserve(&space->raw, groups * GROUP * (block->type->size - 1)))
        return false;
    encoder.widths = space->side.data;
    encoder.raw = space->raw.data;
    return (machine_has_avx2() ? encode_avx2(&encoder, out)
                               : FOR_EACH_FORM(block->type, encode, &encoder, out)) &&
           rans_encode_bytes(out, encoder.widths, groups) &&
           rans_encode(out, encoder.keys, block->count, FLOAT_TABLES) &&
           buffer_append(out, space->raw.data,
                         (size_t)(encoder.raw - (uint8_t *)space->raw.data)) &&
           buffer_append(out, space->exceptions.data, space->exceptions.size);
}
