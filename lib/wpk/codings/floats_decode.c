#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"
#include "wpk/codings/floats.h"

struct decoder {
    struct workspace *space;
    const struct block *block;
    struct span coded; /* from the next group's raw bits on */
    bool sparse;
};

/* A group's raw bits, in place or in `own`. */
struct raw_view {
    const uint8_t *bytes[RAW_BYTES];
    unsigned width;
    struct raw_group own;
};

/* The raw bits of a sparse group, with zeros in the places that have none. */
static bool spread_raw(struct decoder *decoder, const uint8_t *symbols, size_t count,
                       unsigned width, struct raw_group *raw)
{
    const uint8_t *bytes[RAW_BYTES];
    uint8_t top[GROUP];
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        kept += symbols[i] > 1;
    if (planes_size(kept, width) > decoder->coded.size)
        return false;
    planes_get(decoder->coded.bytes, kept, width, top, bytes);
    span_skip(&decoder->coded, planes_size(kept, width));
    *raw = (struct raw_group){0};
    for (size_t i = 0, at = 0; at<kept; at += symbols[i++]> 1)
        for (size_t j = 0; j < RAW_BYTES; j++)
            raw->bytes[j][i] = (uint8_t)(bytes[j][at] * (symbols[i] > 1));
    return true;
}

KERNEL_BODY bool find_raw(struct float_form form, struct decoder *decoder, size_t first,
                          size_t count, const uint8_t *symbols, struct raw_view *raw)
{
    unsigned width = raw->width = ((uint8_t *)decoder->space->side.data)[first / GROUP];

    if (width > form.raw_bits)
        return false;
    if (decoder->sparse) {
        for (size_t i = 0; i < RAW_BYTES; i++)
            raw->bytes[i] = raw->own.bytes[i];
        return spread_raw(decoder, symbols, count, width, &raw->own);
    }
    if (planes_size(count, width) > decoder->coded.size)
        return false;
    planes_get(decoder->coded.bytes, count, width, raw->own.bytes[0], raw->bytes);
    span_skip(&decoder->coded, planes_size(count, width));
    return true;
}

KERNEL_BODY void join_group(struct float_form form, size_t count, const uint16_t *expected,
                            const uint8_t *symbols, const struct raw_view *raw, uint8_t *out)
{
    const uint8_t *low = raw->bytes[0], *middle = raw->bytes[1], *high = raw->bytes[2];
    unsigned zeros = form.raw_bits - raw->width;
    uint16_t unit = (uint16_t)(1u << zeros);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint16_t symbol = symbols[i], step = symbol >> 1;
        uint16_t level = (uint16_t)(step + (expected[i] & ~3u) - EXPECTED_STEP) &
                         (step ? (uint16_t)level_mask(form) : 0);
        uint16_t upper =
            (uint16_t)((uint16_t)(symbol << 15) | (uint16_t)(level << form.raw_bits % 16));

        if (form.size == 4)
            store_le32(out + 4 * i,
                       (uint32_t)upper << 16 |
                           ((uint32_t)(uint16_t)(low[i] | middle[i] << 8) | (uint32_t)high[i] << 16)
                               << zeros);
        else
            store_le16(out + 2 * i, upper | (uint16_t)(low[i] * unit));
    }
}

KERNEL_BODY void prefetch(struct span bytes, size_t start, size_t size)
{
    for (size_t i = 0; start + size <= bytes.size && i < size; i += CACHE_LINE)
        __builtin_prefetch(bytes.bytes + start + i, 0, 2);
}

/* While a strip is joined, the next one's raw bits and output are fetched. The planes of all groups
 * come first, since to load bytes just after storing them is slow. */
KERNEL_BODY bool decode_strip(struct float_form form, struct decoder *decoder, size_t first,
                              size_t count)
{
    _Alignas(CACHE_LINE) uint8_t tables[STRIP_VALUES], symbols[STRIP_VALUES];
    _Alignas(CACHE_LINE) uint16_t expected[STRIP_VALUES];
    uint8_t *out = decoder->block->bytes + first * form.size;
    struct raw_view raws[STRIP_VALUES / GROUP];
    struct span later = {out + count * form.size,
                         (decoder->block->count - first - count) * form.size};
    size_t whole = count - count % GROUP;

    scales_fill(&decoder->space->scales, first, count, expected);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        tables[i] = expected[i] & 3;
    rans_decode(&decoder->space->decoder, tables, symbols, count);
    for (size_t at = 0; at < whole; at += GROUP)
        if (!find_raw(form, decoder, first + at, GROUP, symbols + at, &raws[at / GROUP]))
            return false;
    for (size_t at = 0; at < whole; at += GROUP) {
        prefetch(decoder->coded, at * form.raw_bits / 8, GROUP * form.raw_bits / 8);
        prefetch(later, at * form.size, GROUP * form.size);
        join_group(form, GROUP, expected + at, symbols + at, &raws[at / GROUP],
                   out + at * form.size);
    }
    if (whole == count)
        return true;
    if (!find_raw(form, decoder, first + whole, count - whole, symbols + whole, raws))
        return false;
    join_group(form, count - whole, expected + whole, symbols + whole, raws,
               out + whole * form.size);
    return true;
}

KERNEL_BODY bool decode(struct float_form form, struct decoder *decoder)
{
    for (size_t first = 0, total = decoder->block->count; first < total; first += STRIP_VALUES)
        if (!decode_strip(form, decoder, first, MIN(STRIP_VALUES, total - first)))
            return false;
    return true;
}

FOR_AVX2 static bool decode_avx2(struct decoder *decoder)
{
    return FOR_EACH_FORM(decoder->block->type, decode, decoder);
}

static bool apply_exceptions(struct float_form form, struct span list, const struct block *block)
{
    for (uint64_t place = 0, gap, level; list.size; place++) {
        if (!varint_take(&list, &gap) || !varint_take(&list, &level) ||
            gap >= block->count - place || level > level_mask(form))
            return false;
        uint8_t *value = block->bytes + (place += gap) * form.size;
        store_le(value, form.size,
                 (load_le(value, form.size) & ~((uint64_t)level_mask(form) << form.raw_bits)) |
                     level << form.raw_bits);
    }
    return true;
}

static bool floats_decode(struct workspace *space, struct span coded, const struct block *block)
{
    struct decoder decoder = {space, block, .coded = coded};
    size_t groups = (block->count + GROUP - 1) / GROUP;
    uint64_t kind;

    if (!varint_take(&decoder.coded, &kind) || kind > SPARSE ||
        !buffer_reserve(&space->side, groups))
        return false;
    decoder.sparse = kind == SPARSE;
    return scales_read(&space->scales, &space->decoder, &decoder.coded, block->count) &&
           rans_decode_bytes(&space->decoder, &decoder.coded, space->side.data, groups) &&
           rans_open(&space->decoder, &decoder.coded, block->count, FLOAT_TABLES) &&
           (machine_has_avx2() ? decode_avx2(&decoder)
                               : FOR_EACH_FORM(block->type, decode, &decoder)) &&
           rans_close(&space->decoder) &&
           FOR_EACH_FORM(block->type, apply_exceptions, decoder.coded, block);
}

const struct coding coding_floats = {is_float_type, floats_encode, floats_decode};
