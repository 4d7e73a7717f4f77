/* Writing PNG. libpng writes IHDR and the pixels, and all other chunks are copied. */
#include <png.h>
#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "image/formats.h"
#include "io/spool.h"

enum { SPOOL_MEMORY = 64 << 10 };

struct png_writer {
    png_structp png;
    png_infop info;
    struct png_header header;
    struct source *rows; /* an interlaced image waits here, since each pass goes over all of it */
    size_t row_size;
    uint8_t *row;
};

static void give_up(png_structp png, png_const_charp message)
{
    error_set("cannot be written as PNG: %s", message);
    png_longjmp(png, 1);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    const struct image_writer *writer = png_get_io_ptr(png);

    if (!sink_write(writer->output.sink, bytes, size))
        png_longjmp(png, 1);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

/* The header for samples that have no metadata. */
static bool plain_header(const struct shape *shape, struct png_header *header)
{
    static const uint8_t types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                    PNG_COLOR_TYPE_RGBA};

    *header = (struct png_header){.width = shape->width,
                                  .height = shape->height,
                                  .depth = shape->channels == 1 ? 1 : 8,
                                  .color_type = types[shape->channels - 1]};
    while (shape->maxval >> header->depth)
        header->depth *= 2;
    return shape->maxval == (1u << header->depth) - 1 ||
           fail("has samples of up to %u, which no such PNG holds exactly; Netpbm does",
                shape->maxval);
}

static bool write_head(struct image_writer *writer)
{
    struct png_writer *state = writer->png;
    const struct png_header *header = &state->header;
    const struct png_metadata *metadata = writer->output.metadata;

    if (setjmp(png_jmpbuf(state->png)))
        return false;
    png_set_write_fn(state->png, writer, write_bytes, flush_nothing);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(state->png, state->info, header->width, header->height, header->depth,
                 header->color_type, header->interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info_before_PLTE(state->png, state->info);
    png_set_packing(state->png);
    return !metadata || spool_copy(metadata->spool, 0, metadata->pixels_at, writer->output.sink);
}

bool png_writer_open(struct image_writer *writer)
{
    const struct shape *shape = &writer->shape;
    const struct png_metadata *metadata = writer->output.metadata;
    struct png_writer *state = writer->png = allocate(1, sizeof *state);

    if (!state || (!metadata && !plain_header(shape, &state->header)))
        return false;
    if (metadata)
        state->header = metadata->header;
    state->row_size =
        (size_t)shape->width * png_channels(&state->header) * shape_sample_bytes(shape);
    if (!(state->row = allocate(state->row_size, 1)) ||
        (state->header.interlaced && !(state->rows = spool_create(SPOOL_MEMORY))))
        return false;
    state->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
    return ((state->info = png_create_info_struct(state->png)) || fail_memory()) &&
           write_head(writer);
}

/* For metadata that is not compact: the first index with this colour. */
static bool find_index(const struct png_metadata *metadata, struct span color, uint8_t *index)
{
    uint32_t mask = color.size == 4 ? UINT32_MAX : 0xffffff,
             wanted = (uint32_t)load_le(color.bytes, color.size);

    for (size_t i = 0; i < (size_t)1 << metadata->header.depth; i++)
        if ((load_le32(metadata->palette.entries[i]) & mask) == wanted) {
            *index = (uint8_t)i;
            return true;
        }
    return fail_damaged(METADATA_UNFIT);
}

/* Undoes what reading did to a palette's indexes, and to a colour that tRNS makes transparent. */
static bool restore_row(const struct image_writer *writer, const uint8_t *stored)
{
    struct png_writer *state = writer->png;
    const struct png_palette *ranked = ranked_palette(writer->output.metadata);
    size_t from = writer->shape.channels * shape_sample_bytes(&writer->shape);
    size_t to = state->row_size / writer->shape.width;

    if (from == to && !ranked) {
        memcpy(state->row, stored, state->row_size);
        return true;
    }
    for (uint8_t *row = state->row; row < state->row + state->row_size; stored += from, row += to) {
        if (ranked) {
            *row = ranked->indexes[*stored];
        } else if (state->header.color_type == PALETTE_TYPE) {
            if (!find_index(writer->output.metadata, (struct span){stored, from}, row))
                return false;
        } else if (state->header.depth < 8) {
            *row = (uint8_t)(*stored >> (8 - state->header.depth));
        } else {
            memcpy(row, stored, to);
        }
    }
    return true;
}

static bool write_passes(struct png_writer *state)
{
    size_t got;

    for (int passes = png_set_interlace_handling(state->png); passes; passes--)
        for (uint64_t at = 0; at < state->rows->size; at += state->row_size) {
            if (!source_read(state->rows, at, state->row, state->row_size, &got))
                return false;
            png_write_row(state->png, state->row);
        }
    return true;
}

static bool write_tail(struct image_writer *writer)
{
    struct png_writer *state = writer->png;
    const struct png_metadata *metadata = writer->output.metadata;

    if (metadata)
        return (!state->rows || write_passes(state)) &&
               spool_copy(metadata->spool, metadata->pixels_at + EMPTY_CHUNK, metadata->spool->size,
                          writer->output.sink);
    png_write_end(state->png, NULL);
    return true;
}

bool png_writer_put(struct image_writer *writer, const uint8_t *stored)
{
    struct png_writer *state = writer->png;

    if (setjmp(png_jmpbuf(state->png)))
        return false;
    if (!restore_row(writer, stored))
        return false;
    if (!state->rows)
        png_write_row(state->png, state->row);
    else if (!spool_append(state->rows, state->row, state->row_size))
        return false;
    return ++writer->rows_written < writer->shape.height || write_tail(writer);
}

void png_writer_close(struct image_writer *writer)
{
    struct png_writer *state = writer->png;

    if (!state)
        return;
    png_destroy_write_struct(&state->png, &state->info);
    source_close(state->rows);
    free(state->row);
    free(state);
}
