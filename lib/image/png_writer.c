/* Writing PNG through libpng. With metadata, libpng writes only the IDAT chunks, and all the
 * others are copied. */
#include <png.h>
#include <stdlib.h>

#include "base/error.h"
#include "image/formats.h"
#include "image/png_form.h"
#include "io/spool.h"

enum { SIGNATURE_SIZE = 8, EMPTY_CHUNK = 12, SPOOL_MEMORY = 64 << 10, COPY_SIZE = 4 << 10 };

struct png_writer {
    png_structp png;
    png_infop info;
    struct sink sink;
    struct png_form form;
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
    const struct png_writer *state = png_get_io_ptr(png);

    if (state->sink.write && !sink_write(state->sink, bytes, size))
        png_longjmp(png, 1);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static bool copy_metadata(const struct image_writer *writer, uint64_t offset, uint64_t end)
{
    uint8_t bytes[COPY_SIZE];

    for (size_t size; offset < end; offset += size)
        if (!source_read(writer->output.metadata, offset, bytes,
                         (size_t)MIN(sizeof bytes, end - offset), &size) ||
            !sink_write(writer->output.sink, bytes, size))
            return false;
    return true;
}

/* Indexes go to libpng as grey, but unfiltered, as suits a palette. */
static bool write_head(struct image_writer *writer)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    struct png_writer *state = writer->png;
    const struct png_form *form = &state->form;

    if (setjmp(png_jmpbuf(state->png)))
        return false;
    state->sink = writer->output.metadata ? (struct sink){0} : writer->output.sink;
    png_set_write_fn(state->png, state, write_bytes, flush_nothing);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(state->png, state->info, writer->shape.width, writer->shape.height,
                 (int)form->depth, types[form->channels - 1],
                 form->interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (form->indexed)
        png_set_filter(state->png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_NONE);
    png_write_info(state->png, state->info);
    png_set_packing(state->png);
    state->sink = writer->output.sink;
    return !writer->output.metadata ||
           (sink_write(state->sink, "\x89PNG\r\n\x1a\n", SIGNATURE_SIZE) &&
            copy_metadata(writer, 0, form->pixels_at));
}

bool png_writer_open(struct image_writer *writer)
{
    const struct shape *shape = &writer->shape;
    struct png_writer *state = writer->png = allocate(1, sizeof *state);

    if (!state || !png_form_find(&state->form, shape, writer->output.metadata))
        return false;
    state->row_size = (size_t)shape->width * state->form.channels * shape_sample_bytes(shape);
    if (!(state->row = allocate(state->row_size, 1)) ||
        (state->form.interlaced && !(state->rows = spool_create(SPOOL_MEMORY))))
        return false;
    state->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
    return ((state->info = png_create_info_struct(state->png)) || fail_memory()) &&
           write_head(writer);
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
    const struct source *metadata = writer->output.metadata;

    if (metadata)
        return (!state->rows || write_passes(state)) &&
               copy_metadata(writer, state->form.pixels_at + EMPTY_CHUNK, metadata->size);
    png_write_end(state->png, NULL);
    return true;
}

bool png_writer_put(struct image_writer *writer, const uint8_t *stored)
{
    struct png_writer *state = writer->png;

    if (setjmp(png_jmpbuf(state->png)))
        return false;
    if (!png_form_apply(&state->form, &writer->shape, stored, state->row))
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
