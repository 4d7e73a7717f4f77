/* PNG through libpng's classic API; the simplified one applies gamma and changes samples. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "image/formats.h"
#include "image/samples.h"
#include "io/spool.h"

struct png_reader {
    png_structp png;
    png_infop info;
    uint8_t *row, *pass_row;
    bool after_chunk_header;
    /* An interlaced image is decoded into a spool first, pass after pass. That grows with the
     * data that is really there, not with what the header claims. */
    struct source *passes;
    uint64_t pass_offset[PNG_INTERLACE_ADAM7_PASSES];
};

static void give_up(png_structp png, png_const_charp message)
{
    error_record(ERROR_DAMAGE, "is damaged PNG: %s", message);
    png_longjmp(png, 1);
}

/* libpng would drop a damaged tRNS chunk and carry on, but that one decides the samples. */
static void warn(png_structp png, png_const_charp message)
{
    if (strcmp(message, "tRNS: CRC error") == 0)
        give_up(png, message);
    if (strncmp(message, "tRNS: ", 6) == 0)
        image_notice(png_get_error_ptr(png), "its transparency (tRNS) is invalid, and is ignored");
    if (strcmp(message, "IDAT: Too much image data") == 0)
        image_notice(png_get_error_ptr(png),
                     "has more image data than its size needs, which is left out");
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    struct image *image = png_get_io_ptr(png);
    struct png_reader *state = image->state;
    png_uint_32 place = png_get_io_state(png) & PNG_IO_MASK_LOC;

    if (!reader_need(image->reader, bytes, size, "the PNG"))
        png_longjmp(png, 1);
    if (!image->metadata && place == PNG_IO_CHUNK_DATA && state->after_chunk_header)
        png_inspect_chunk(image, png_get_io_chunk_type(png), (struct span){bytes, size});
    if (image->metadata && place != PNG_IO_SIGNATURE &&
        !sink_write(image->metadata->sink, bytes, size))
        png_longjmp(png, 1);
    state->after_chunk_header = place == PNG_IO_CHUNK_HDR;
}

static size_t pixel_bytes(const struct shape *shape)
{
    return shape->channels * shape_sample_bytes(shape);
}

static size_t pass_row_bytes(const struct shape *shape, int pass)
{
    return (size_t)PNG_PASS_COLS((int64_t)shape->width, pass) * pixel_bytes(shape);
}

static bool spool_passes(struct png_reader *state, const struct shape *shape)
{
    state->passes = spool_create(IMAGE_SPOOL_MEMORY);
    if (!state->passes)
        return false;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        size_t size = pass_row_bytes(shape, pass);

        state->pass_offset[pass] = state->passes->size;
        for (int64_t y = 0; size && y < PNG_PASS_ROWS((int64_t)shape->height, pass); y++) {
            png_read_row(state->png, state->row, NULL);
            if (!spool_append(state->passes, state->row, size))
                return false;
        }
    }
    return true;
}

static bool weave_row(struct png_reader *state, const struct shape *shape, int64_t y)
{
    size_t pixel = pixel_bytes(shape), got;

    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        size_t size = pass_row_bytes(shape, pass);

        if (!PNG_ROW_IN_INTERLACE_PASS(y, pass))
            continue;
        if (!source_read(state->passes, state->pass_offset[pass], state->pass_row, size, &got))
            return false;
        state->pass_offset[pass] += size;
        for (int x = 0; (size_t)x < size / pixel; x++)
            memcpy(state->row + (size_t)PNG_COL_FROM_PASS_COL(x, pass) * pixel,
                   state->pass_row + (size_t)x * pixel, pixel);
    }
    return true;
}

static bool read_row(struct image *image, uint16_t *samples)
{
    struct png_reader *state = image->state;

    if (setjmp(png_jmpbuf(state->png)))
        return false;
    if (!state->passes)
        png_read_row(state->png, state->row, NULL);
    else if (!weave_row(state, &image->shape, image->rows_read))
        return false;
    const struct png_palette *palette = ranked_palette(image->metadata);

    for (size_t x = 0; palette && x < image->shape.width; x++)
        state->row[x] = palette->ranks[state->row[x]];
    return samples_load(samples, state->row, shape_row_samples(&image->shape), &image->shape);
}

/* Programs append all sorts of things after IEND. Unless that is another image, it is metadata. */
static bool finish(struct image *image)
{
    struct png_reader *state = image->state;
    struct span rest;

    if (setjmp(png_jmpbuf(state->png)))
        return false;
    png_read_end(state->png, NULL);
    if (reader_peek(image->reader) == 0x89 || netpbm_is_next(image->reader))
        return true;
    while (reader_next(image->reader, &rest))
        if (!image->metadata)
            image_notice(image, "the bytes after the end of the PNG are left out");
        else if (!sink_write(image->metadata->sink, rest.bytes, rest.size))
            return false;
    return !image->reader->failed;
}

static void close_png(struct image *image)
{
    struct png_reader *state = image->state;

    png_destroy_read_struct(&state->png, &state->info, NULL);
    source_close(state->passes);
    free(state->row);
    free(state->pass_row);
    free(state);
}

static bool read_header(struct image *image)
{
    struct png_reader *state = image->state;
    struct shape *shape = &image->shape;
    png_structp png = state->png;
    png_infop info = state->info;

    /* Our own limits give the clearer message. Of the ancillary chunks, only tRNS is read. */
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    *shape = (struct shape){png_get_image_width(png, info), png_get_image_height(png, info), 1,
                            (1u << png_get_bit_depth(png, info)) - 1};
    if (!shape_check(shape))
        return false;
    if (!ranked_palette(image->metadata) &&
        (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE ||
         png_get_valid(png, info, PNG_INFO_tRNS))) {
        png_set_expand(png);
        shape->maxval = MAX(shape->maxval, 255);
    } else {
        png_set_packing(png);
    }
    png_read_update_info(png, info);
    shape->channels = png_get_channels(png, info);
    state->row = allocate(shape->width, pixel_bytes(shape));
    if (!state->row || png_get_interlace_type(png, info) == PNG_INTERLACE_NONE)
        return state->row;
    state->pass_row = allocate(shape->width, pixel_bytes(shape));
    return state->pass_row && spool_passes(state, shape);
}

bool png_open(struct image *image)
{
    struct png_reader *state = allocate(1, sizeof *state);

    if (!state)
        return false;
    image->read_row = read_row;
    image->finish = finish;
    image->close = close_png;
    image->state = state;
    state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, image, give_up, warn);
    state->info = png_create_info_struct(state->png);
    if (!state->info)
        return fail_memory();
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    png_set_read_fn(state->png, image, read_bytes);
    return read_header(image);
}
