/* Samples with no header, interleaved or plane after plane. */
#include <inttypes.h>
#include <stdlib.h>

#include "error.h"
#include "image/formats.h"
#include "image/samples.h"
#include "spool.h"

#define WHAT "the image"

/* The last plane is read as it comes; the others wait in the spool. */
struct planes {
    struct source *spool;
    struct reader readers[MOST_CHANNELS - 1];
    uint16_t row[];
};

bool bare_read_row(struct image *image, uint16_t *samples)
{
    return samples_read(image->reader, samples, shape_row_samples(&image->shape), &image->shape,
                        WHAT);
}

static bool read_planar_row(struct image *image, uint16_t *samples)
{
    const struct shape *shape = &image->shape;
    struct planes *planes = image->state;

    for (size_t channel = 0; channel < shape->channels; channel++) {
        struct reader *reader =
            channel + 1 < shape->channels ? &planes->readers[channel] : image->reader;

        if (!samples_read(reader, planes->row, shape->width, shape, WHAT))
            return false;
        for (size_t x = 0; x < shape->width; x++)
            samples[x * shape->channels + channel] = planes->row[x];
    }
    return true;
}

static void close_planes(struct image *image)
{
    struct planes *planes = image->state;

    for (size_t i = 0; i < LENGTH(planes->readers); i++)
        reader_free(&planes->readers[i]);
    source_close(planes->spool);
    free(planes);
}

static bool open_planes(struct image *image)
{
    const struct shape *shape = &image->shape;
    struct planes *planes = allocate(1, sizeof *planes + shape->width * sizeof planes->row[0]);
    uint64_t plane = shape_bytes(shape) / shape->channels, waiting = shape_bytes(shape) - plane;
    uint8_t chunk[16 << 10];

    if (!planes)
        return false;
    image->state = planes;
    image->read_row = read_planar_row;
    image->close = close_planes;
    planes->spool = spool_create(IMAGE_SPOOL_MEMORY);
    if (!planes->spool)
        return false;
    while (planes->spool->size < waiting) {
        size_t size = (size_t)MIN(sizeof chunk, waiting - planes->spool->size);

        if (!reader_need(image->reader, chunk, size, WHAT) ||
            !spool_append(planes->spool, chunk, size))
            return false;
    }
    for (size_t i = 0; i + 1 < shape->channels; i++) {
        planes->readers[i] =
            (struct reader){planes->spool, i * plane, (i + 1) * plane, .quiet = true};
        if (!reader_allocate(&planes->readers[i], READER_BLOCK))
            return false;
    }
    return true;
}

static bool check_end(struct image *image)
{
    if (reader_peek(image->reader) >= 0)
        return fail("has more than the %" PRIu64 " bytes that --raw describes",
                    shape_bytes(&image->shape));
    return !image->reader->failed;
}

bool image_open_bare(struct image *image, struct reader *reader, const struct shape *shape,
                     bool planar)
{
    uint64_t size = reader_left(reader);

    *image = (struct image){*shape, reader, bare_read_row, .finish = check_end};
    if (size != UNBOUNDED && size != shape_bytes(shape))
        return fail("has %" PRIu64 " bytes, but --raw describes %" PRIu64, size,
                    shape_bytes(shape));
    return !planar || open_planes(image);
}
