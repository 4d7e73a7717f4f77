#include "image/image.h"

#include <string.h>

#include "base/error.h"
#include "image/formats.h"

static bool explain(struct reader *reader)
{
    static const struct {
        const char *signature, *name;
    } others[] = {{"\xff\xd8\xff", "JPEG"},
                  {"GIF8", "GIF"},
                  {"RIFF", "WebP or other RIFF"},
                  {"II*", "TIFF"},
                  {"BM", "BMP"},
                  {"qoif", "QOI"},
                  {"P7 332", "XV thumbnail"},
                  {"PF\n", "PFM"},
                  {"Pf\n", "PFM"}};

    if (reader_peek(reader) < 0)
        return !reader->failed && fail("is empty, where an image was expected");
    for (size_t i = 0; i < LENGTH(others); i++)
        if (reader_starts_with(reader, others[i].signature, strlen(others[i].signature)))
            return fail("looks like a %s file; convert it to PNG or Netpbm", others[i].name);
    return fail("is not a PNG or Netpbm image; bare samples need --raw WxHxC");
}

static bool png_is_next(struct reader *reader)
{
    return reader_starts_with(reader, "\x89PNG", 4);
}

bool image_is_next(struct reader *reader)
{
    return png_is_next(reader) || netpbm_is_next(reader);
}

bool image_open(struct image *image, struct reader *reader, struct png_metadata *metadata)
{
    *image = (struct image){.reader = reader};
    if (png_is_next(reader)) {
        image->metadata = metadata;
        return png_open(image);
    }
    if (netpbm_is_next(reader))
        return netpbm_open(image);
    return explain(reader);
}

void image_close(struct image *image)
{
    if (image->close)
        image->close(image);
}

bool image_read_row(struct image *image, uint16_t *samples)
{
    if (!image->read_row(image, samples))
        return false;
    return ++image->rows_read < image->shape.height || !image->finish || image->finish(image);
}
