/* What a build without libpng has in place of png.c and png_writer.c. */
#include "base/error.h"
#include "image/formats.h"

bool png_open(struct image *image)
{
    (void)image;
    return fail("is PNG, and this build has no libpng; pipe it in through `pngtopnm`");
}

bool png_writer_open(struct image_writer *writer)
{
    (void)writer;
    return fail(
        "cannot be written as PNG, since this build has no libpng; pipe it through `pnmtopng`");
}

bool png_writer_put(struct image_writer *writer, const uint8_t *stored)
{
    (void)stored;
    return png_writer_open(writer);
}

void png_writer_close(struct image_writer *writer)
{
    (void)writer;
}
