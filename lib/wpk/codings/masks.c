#include "wpk/codings/masks.h"

#include <string.h>

enum { SAMPLE = 32 << 10 };

/* A block as whole records, and the bytes of the blocks after those, which stay as they are. */
struct parts {
    const struct masks_form *form;
    struct records records;
    size_t symbols, rest;
    uint8_t *rest_at;
};

/* The planes lie one after another in the workspace. */
static bool lay_out(struct workspace *space, const struct block *block, struct parts *parts)
{
    const struct masks_form *form = masks_form_of(block->type);
    size_t count = block->count / form->blocks, size = block->type->size;

    *parts = (struct parts){form,
                            {.count = count, .blocks = block->bytes},
                            .rest = block->count % form->blocks * size,
                            .rest_at = block->bytes + count * form->blocks * size};
    for (size_t i = 0; i < form->planes; i++)
        parts->symbols += count * form->sizes[i];
    if (!buffer_reserve(&space->side, parts->symbols + 1))
        return false;
    for (size_t i = 0, at = 0; i < form->planes; at += count * form->sizes[i++])
        parts->records.planes[i] = (uint8_t *)space->side.data + at;
    return true;
}

static bool encode_all(struct workspace *space, const struct block *block, struct buffer *out)
{
    struct parts parts;
    uint16_t *keys;

    if (!lay_out(space, block, &parts) || !(keys = workspace_keys(space, parts.symbols + 1)) ||
        !(parts.records.raw = buffer_extend(out, parts.records.count * parts.form->raw)))
        return false;
    masks_split(block->type, parts.records);
    for (size_t plane = 0, at = 0, size; plane < parts.form->planes; plane++, at += size) {
        const uint8_t *symbols = parts.records.planes[plane];

        size = parts.records.count * parts.form->sizes[plane];
#pragma omp simd
        for (size_t i = 0; i < size; i++)
            keys[at + i] = (uint16_t)(plane << 8 | symbols[i]);
    }
    return rans_encode(out, keys, parts.symbols, (unsigned)parts.form->planes) &&
           buffer_append(out, parts.rest_at, parts.rest);
}

/* Ordinary weights lose 1 or 2% of their size against the fields coding. A block is left to that if
 * a sample of it loses over 2.5%. */
static bool encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    struct block sample = *block;
    size_t start = out->size, size = block->type->size;

    sample.count = MIN(block->count, SAMPLE / size);
    sample.bytes += (block->count - sample.count) / 2 * size;
    if (!coding_fields.encode(space, &sample, out))
        return false;
    size_t limit = out->size + sample.count * size / 40;
    out->size = start;
    if (!encode_all(space, &sample, out))
        return false;
    bool close = out->size <= limit;
    out->size = start;
    return !close || encode_all(space, block, out);
}

/* The stream follows the raw bytes, so there is a byte to read past them. */
static bool decode(struct workspace *space, struct span coded, const struct block *block)
{
    struct parts parts;

    if (!lay_out(space, block, &parts) || parts.records.count * parts.form->raw > coded.size)
        return false;
    parts.records.raw = (uint8_t *)coded.bytes;
    span_skip(&coded, parts.records.count * parts.form->raw);
    if (!rans_open(&space->decoder, &coded, parts.symbols, (unsigned)parts.form->planes) ||
        coded.size != parts.rest)
        return false;
    for (size_t i = 0; i < parts.form->planes; i++)
        rans_decode_with_table(&space->decoder, i, parts.records.planes[i],
                               parts.records.count * parts.form->sizes[i]);
    masks_join(block->type, parts.records);
    memcpy(parts.rest_at, coded.bytes, parts.rest);
    return rans_close(&space->decoder);
}

static bool suits(const struct number_type *type)
{
    return masks_form_of(type);
}

const struct coding coding_masks = {suits, encode, decode};
