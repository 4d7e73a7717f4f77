/* Netpbm, and what we put around libpng. */
#include "fuzz.h"
#include "image/flags.h"
#include "io/spool.h"

enum { MOST_SAMPLES = 1 << 20, SIGNATURE_SIZE = 8 };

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

static bool read_with_metadata(struct reader *reader)
{
    struct png_metadata metadata;
    struct image image;

    png_metadata_open(&metadata, true, NULL);
    bool good = image_open(&image, reader, &metadata) && read_rows(&image);

    /* Otherwise tilepack would write a file that it cannot read. */
    CHECK(!good || !image.metadata ||
          (png_metadata_finish(&metadata) && png_metadata_suits(&metadata, &image.shape)));
    image_close(&image);
    return good;
}

/* From a .tpk file the chunks come unchecked by libpng. */
static void read_chunks(struct span chunks)
{
    struct png_metadata metadata;
    char names[CHUNK_NAMES_SIZE];

    png_metadata_open(&metadata, true, spool_create(1 << 20));
    if (metadata.sink.write(&metadata, chunks) && png_metadata_finish(&metadata))
        CHECK(metadata.pixels_at + 2 * EMPTY_CHUNK <= metadata.spool->size);
    png_metadata_name(&metadata, names);
    source_close(metadata.spool);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_read(bytes, size, read_images);
    fuzz_read(bytes, size, read_with_metadata);
    if (size > SIGNATURE_SIZE)
        read_chunks((struct span){bytes + SIGNATURE_SIZE, size - SIGNATURE_SIZE});
    return 0;
}
