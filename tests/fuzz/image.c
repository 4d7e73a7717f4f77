/* Netpbm, and what we put around libpng. */
#include "fuzz.h"
#include "image/flags.h"

enum { MOST_SAMPLES = 1 << 20 };

static bool read_rows(struct image *image)
{
    size_t count = shape_row_samples(&image->shape);
    uint16_t *row = allocate(count, sizeof *row);
    bool good = row;

    while (good && image->rows_read < image->shape.height) {
        good = image->rows_read * count < MOST_SAMPLES && image_read_row(image, row);
        for (size_t i = 0; good && i < count; i++)
            CHECK(row[i] <= image->shape.maxval);
    }
    free(row);
    return good;
}

static bool read_images(struct reader *reader)
{
    return images_each(reader, read_rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_read(bytes, size, read_images);
    return 0;
}
