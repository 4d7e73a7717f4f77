#include "image/png_form.h"

#include "base/byteorder.h"
#include "base/error.h"

#define UNFIT "is damaged: its metadata does not suit its pixels"

enum { CHUNK_HEAD = 8, CHUNK_FRAME = 12, HEADER_SIZE = 13, INDEXED = 3 };

/* The chunks that decide the form. */
struct leading_chunks {
    uint8_t header[HEADER_SIZE], colors[3 * PALETTE_SIZE], alphas[PALETTE_SIZE];
    size_t header_size, colors_size, alphas_size;
};

static bool read_at(struct source *metadata, uint64_t offset, void *bytes, size_t size)
{
    size_t got;

    return (offset + size <= metadata->size || fail(UNFIT)) &&
           source_read(metadata, offset, bytes, size, &got);
}

/* Of each type the first that is valid counts, as in libpng. */
static bool read_leading(struct source *metadata, struct leading_chunks *chunks, uint64_t *at)
{
    uint8_t head[CHUNK_HEAD];

    for (*at = 0; read_at(metadata, *at, head, sizeof head);
         *at += CHUNK_FRAME + load_be(head, 4)) {
        uint64_t size = load_be(head, 4), type = load_be(head + 4, 4), data = *at + CHUNK_HEAD;
        bool good = true;

        if (type == CHUNK_TYPE("IDAT"))
            return (!size && *at + CHUNK_FRAME <= metadata->size) || fail(UNFIT);
        if (type == CHUNK_TYPE("IHDR") && !chunks->header_size && size == HEADER_SIZE)
            good = read_at(metadata, data, chunks->header, chunks->header_size = HEADER_SIZE);
        if (type == CHUNK_TYPE("PLTE") && !chunks->colors_size && size <= sizeof chunks->colors)
            good = read_at(metadata, data, chunks->colors, chunks->colors_size = (size_t)size);
        if (type == CHUNK_TYPE("tRNS") && !chunks->alphas_size && size <= chunks->colors_size / 3)
            good = read_at(metadata, data, chunks->alphas, chunks->alphas_size = (size_t)size);
        if (!good)
            break;
    }
    return false;
}

static size_t place_of(const struct png_form *form, uint32_t color)
{
    size_t at = (color * 0x9e3779b1 >> 16) % PALETTE_PLACES;

    while (form->palette[at].number && form->palette[at].color != color)
        at = (at + 1) % PALETTE_PLACES;
    return at;
}

/* A colour gets the first index that has it. libpng reads an index past the palette as black. */
static void index_colors(struct png_form *form, const struct leading_chunks *chunks,
                         size_t channels)
{
    for (uint32_t index = 0; index < 1u << form->depth; index++) {
        uint8_t pixel[4] = {[3] = index < chunks->alphas_size ? chunks->alphas[index] : UINT8_MAX};

        memcpy(pixel, chunks->colors + 3 * index, 3);
        uint32_t color = (uint32_t)load_le(pixel, channels);
        struct palette_place *place = &form->palette[place_of(form, color)];

        if (!place->number)
            *place = (struct palette_place){.color = color, .number = index + 1};
    }
}

static bool is_possible(const struct png_form *form)
{
    return form->depth == 8 || (form->depth == 16 && !form->indexed) ||
           (form->channels == 1 && (form->depth == 1 || form->depth == 2 || form->depth == 4));
}

/* Reading gives a palette's colours, and for tRNS an alpha channel and at least 8 bits. */
static bool suits(const struct png_form *form, const struct shape *shape)
{
    uint32_t maxval = (1u << form->depth) - 1;

    if (form->indexed)
        return shape->channels >= 3 && shape->maxval == UINT8_MAX;
    if (form->channels % 2 && shape->channels == form->channels + 1)
        return shape->maxval == MAX(maxval, UINT8_MAX);
    return shape->channels == form->channels && shape->maxval == maxval;
}

bool png_form_find(struct png_form *form, const struct shape *shape, struct source *metadata)
{
    static const uint8_t channels_by_type[] = {1, 0, 3, [INDEXED] = 1, 2, 0, 4};
    struct leading_chunks chunks = {0};

    *form = (struct png_form){.channels = shape->channels};
    if (!metadata) {
        while (shape->maxval >> form->depth)
            form->depth++;
        return (is_possible(form) && suits(form, shape)) ||
               fail("has samples of up to %u, which no such PNG holds exactly; Netpbm does",
                    shape->maxval);
    }
    if (!read_leading(metadata, &chunks, &form->pixels_at))
        return false;
    uint8_t type = chunks.header[9];
    form->depth = chunks.header[8];
    form->channels = type < LENGTH(channels_by_type) ? channels_by_type[type] : 0;
    form->indexed = type == INDEXED;
    form->interlaced = chunks.header[12];
    if (load_be(chunks.header, 4) != shape->width ||
        load_be(chunks.header + 4, 4) != shape->height || !is_possible(form) || !suits(form, shape))
        return fail(UNFIT);
    if (form->indexed)
        index_colors(form, &chunks, shape->channels);
    return true;
}

bool png_form_apply(const struct png_form *form, const struct shape *shape, const uint8_t *stored,
                    uint8_t *row)
{
    size_t from = shape->channels * shape_sample_bytes(shape);
    size_t to = form->channels * shape_sample_bytes(shape);

    if (from == to) {
        memcpy(row, stored, shape->width * to);
        return true;
    }
    for (size_t x = 0; x < shape->width; x++, stored += from, row += to) {
        if (form->indexed) {
            uint32_t number = form->palette[place_of(form, (uint32_t)load_le(stored, from))].number;

            if (!number)
                return fail(UNFIT);
            *row = (uint8_t)(number - 1);
        } else if (form->depth < 8) {
            *row = (uint8_t)(*stored >> (8 - form->depth));
        } else {
            memcpy(row, stored, to);
        }
    }
    return true;
}
