/* Samples with no header, interleaved or plane after plane. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "image/formats.h"
#include "image/samples.h"
#include "io/spool.h"

#define WHAT "the image"

/* The planes that the spool does not hold are read as they come. */
struct planes {
    struct source *spool;
    struct reader readers[MOST_CHANNELS];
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
            planes->readers[channel].source ? &planes->readers[channel] : image->reader;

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

bool planes_open(struct image *image, struct source *spool)
{
    const struct shape *shape = &image->shape;
    struct planes *planes = allocate(1, sizeof *planes + shape->width * sizeof planes->row[0]);
    uint64_t plane = shape_bytes(shape) / shape->channels;

    if (!planes)
        return false;
    image->state = planes;
    image->read_row = read_planar_row;
    image->close = close_planes;
    planes->spool = source_share(spool);
    for (size_t i = 0; i < spool->size / plane; i++) {
        planes->readers[i] = (struct reader){spool, i * plane, (i + 1) * plane, .quiet = true};
        if (!reader_allocate(&planes->readers[i], READER_BLOCK))
            return false;
    }
    return true;
}

/* All planes but the last are spooled. */
static bool open_planar(struct image *image)
{
    const struct shape *shape = &image->shape;
    uint64_t waiting = shape_bytes(shape) / shape->channels * (shape->channels - 1);
    struct source *spool = spool_create(IMAGE_SPOOL_MEMORY);
    uint8_t chunk[16 << 10];
    bool good = spool;

    while (good && spool->size < waiting) {
        size_t size = (size_t)MIN(sizeof chunk, waiting - spool->size);

        good = reader_need(image->reader, chunk, size, WHAT) && spool_append(spool, chunk, size);
    }
    good = good && planes_open(image, spool);
    source_close(spool);
    return good;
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
    return !planar || open_planar(image);
}
