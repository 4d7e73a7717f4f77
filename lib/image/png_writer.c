/* Writing PNG through libpng, with the samples as they are. */
#include <png.h>
#include <stdlib.h>

#include "base/error.h"
#include "image/formats.h"

struct png_writer {
    png_structp png;
    png_infop info;
};

static void give_up(png_structp png, png_const_charp message)
{
    error_set("cannot be written as PNG: %s", message);
    png_longjmp(png, 1);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    if (!sink_write(*(struct sink *)png_get_io_ptr(png), bytes, size))
        png_longjmp(png, 1);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

/* Returns 0 if PNG has none for these samples. */
static int depth_of(const struct shape *shape)
{
    for (int depth = shape->channels == 1 ? 1 : 8; depth <= 16; depth *= 2)
        if (shape->maxval == (1u << depth) - 1)
            return depth;
    return 0;
}

bool png_writer_open(struct image_writer *writer)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    const struct shape *shape = &writer->shape;

    if (!depth_of(shape))
        return fail("has samples of up to %u, which no such PNG holds exactly; Netpbm does",
                    shape->maxval);
    struct png_writer *state = writer->png = allocate(1, sizeof *state);
    if (!state)
        return false;
    state->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
    if (!(state->info = png_create_info_struct(state->png)))
        return fail(NO_MEMORY);
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    png_set_write_fn(state->png, &writer->output.sink, write_bytes, flush_nothing);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(state->png, state->info, shape->width, shape->height, depth_of(shape),
                 types[shape->channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(state->png, state->info);
    png_set_packing(state->png);
    return true;
}

bool png_writer_put(struct image_writer *writer)
{
    if (setjmp(png_jmpbuf(writer->png->png)))
        return false;
    png_write_row(writer->png->png, writer->stored);
    if (++writer->rows_written == writer->shape.height)
        png_write_end(writer->png->png, NULL);
    return true;
}

void png_writer_close(struct image_writer *writer)
{
    if (writer->png)
        png_destroy_write_struct(&writer->png->png, &writer->png->info);
    free(writer->png);
}
