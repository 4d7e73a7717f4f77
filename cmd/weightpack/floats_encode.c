#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"
#include "floats.h"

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

/* Returns how many values are zero. */
KERNEL_BODY size_t find_levels(struct float_form form, const struct block *block, uint16_t *levels)
{
    const uint8_t *bytes = block->bytes;
    size_t count = block->count;
    uint32_t zeros = 0;

#pragma omp simd reduction(+ : zeros)
    for (size_t i = 0; i < count; i++) {
        uint32_t magnitude = value_at(form, bytes, i) & ((1u << (8 * form.size - 1)) - 1);

        levels[i] = (uint16_t)(magnitude >> form.raw_bits);
        zeros += !magnitude;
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
        for (size_t j = 0; j < RAW_BYTES; j++)
            raw->bytes[j][kept] = raw->bytes[j][i];
        kept += !(encoder->sparse && zero);
    }
    return kept;
}

KERNEL_BODY void encode_group(struct float_form form, struct encoder *encoder, size_t first,
                              size_t count, const uint16_t *expected)
{
    const uint8_t *bytes = encoder->block->bytes + first * form.size;
    uint32_t raw_mask = (1u << form.raw_bits) - 1, used32 = 0;
    uint16_t *keys = encoder->keys + first, used16 = 0, beyond = 0;
    struct raw_group raw;

#pragma omp simd reduction(| : used32, used16, beyond)
    for (size_t i = 0; i < count; i++) {
        uint16_t top = load_le16(bytes + form.size * i + form.size - 2), level = keys[i];
        uint16_t step = (uint16_t)(level - (expected[i] & ~3u) + EXPECTED_STEP),
                 some = level ? UINT16_MAX : 0;

        beyond |= (uint16_t)((step | (uint16_t)(step - 1)) & some);
        keys[i] = (uint16_t)((uint16_t)((expected[i] & 3) << 8) | (uint16_t)((step & some) << 1) |
                             top >> 15);
        if (form.size == 4)
            used32 |= load_le32(bytes + 4 * i);
        else
            used16 |= top;
    }
    unsigned zeros = (unsigned)__builtin_ctz(used32 | used16 | ~raw_mask),
             width = form.raw_bits - zeros;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = (value_at(form, bytes, i) & raw_mask) >> zeros;

        raw.bytes[0][i] = (uint8_t)bits;
        raw.bytes[1][i] = form.size == 4 ? (uint8_t)(bits >> 8) : 0;
        raw.bytes[2][i] = form.size == 4 ? (uint8_t)(bits >> 16) : 0;
    }
    encoder->widths[first / GROUP] = (uint8_t)width;
    size_t kept = beyond > HIGHEST_STEP || encoder->sparse
                      ? settle_group(encoder, form, first, count, expected, &raw)
                      : count;
    encoder->raw = kept == GROUP ? planes_put(encoder->raw, &raw, GROUP, width)
                                 : planes_put(encoder->raw, &raw, kept, width);
}

/* Leaving the zeros out rounds each group up to whole bytes, and is slower. */
KERNEL_BODY bool encode(struct float_form form, struct encoder *encoder, struct buffer *out)
{
    const struct block *block = encoder->block;
    uint16_t expected[STRIP_VALUES];

    encoder->sparse = find_levels(form, block, encoder->keys) * form.raw_bits > block->count / 6;
    if (!varint_append(out, encoder->sparse ? SPARSE : DENSE) ||
        !scales_write(&encoder->space->scales, encoder->keys, block->count, block->row, out))
        return false;
    for (size_t first = 0; first < block->count; first += GROUP) {
        if (first % STRIP_VALUES == 0)
            scales_fill(&encoder->space->scales, first, MIN(STRIP_VALUES, block->count - first),
                        expected);
        if (block->count - first >= GROUP)
            encode_group(form, encoder, first, GROUP, expected + first % STRIP_VALUES);
        else
            encode_group(form, encoder, first, block->count - first,
                         expected + first % STRIP_VALUES);
    }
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
