/* A tile stream back into an image, a strip at a time. */
#include <stdlib.h>

#include "base/error.h"
#include "image/formats.h"
#include "image/samples.h"
#include "io/spool.h"
#include "stream.h"
#include "tiles/records.h"

/* Takes each restored row of a run of tiles. */
typedef bool row_sink(void *context, const struct shape *shape, const uint16_t *row);

static bool read_more(struct reader *reader, struct buffer *bytes, size_t size)
{
    for (size_t piece; size; size -= piece) {
        uint8_t *to = buffer_extend(bytes, piece = MIN(size, READER_BLOCK));

        if (!to || !reader_need(reader, to, piece, "the tile stream"))
            return false;
    }
    return true;
}

static bool read_strip(struct reader *reader, const struct records *records, struct buffer *bytes)
{
    bytes->size = 0;
    for (size_t i = 0; i < tiling_across(&records->tiling); i++) {
        int next = reader_peek(reader);
        unsigned mode = (unsigned)MAX(next, 0);

        if (!records_check_mode(records, i, mode) ||
            !read_more(reader, bytes, records_size(records, i, mode)))
            return false;
    }
    return true;
}

static bool decode_run(struct reader *reader, const struct tiling *tiling, row_sink *sink,
                       void *context)
{
    struct records records;
    struct buffer bytes = {0};
    bool good = records_open(&records, tiling);

    while (good && records_next_height(&records)) {
        good = read_strip(reader, &records, &bytes) && records_restore(&records, bytes.data);
        for (size_t y = 0; good && y < records.height; y++)
            good = sink(context, &records.tiling.shape, records_row(&records, y));
    }
    records_close(&records);
    buffer_free(&bytes);
    return good;
}

static bool write_row(void *writer, const struct shape *shape, const uint16_t *row)
{
    (void)shape;
    return image_write_row(writer, row);
}

struct waiting {
    struct source *spool;
    uint16_t *row;
};

static bool spool_row(void *context, const struct shape *shape, const uint16_t *row)
{
    struct waiting *waiting = context;

    return spool_append(waiting->spool, waiting->row,
                        samples_store((uint8_t *)waiting->row, row, shape->width, shape));
}

/* The planes wait in a spool until the last has come. */
static bool decode_planes(struct reader *reader, const struct tiling *tiling,
                          struct image_writer *writer)
{
    struct image image = {.shape = tiling->shape};
    struct waiting waiting = {spool_create(IMAGE_SPOOL_MEMORY),
                              allocate(shape_row_samples(&image.shape), sizeof(uint16_t))};
    bool good = waiting.spool && waiting.row;

    for (size_t channel = 0; good && channel < image.shape.channels; channel++)
        good = decode_run(reader, tiling, spool_row, &waiting);
    good = good && planes_open(&image, waiting.spool);
    while (good && image.rows_read < image.shape.height)
        good = image_read_row(&image, waiting.row) && image_write_row(writer, waiting.row);
    image_close(&image);
    source_close(waiting.spool);
    free(waiting.row);
    return good;
}

bool tiles_decode(struct reader *reader, const struct tiling *tiling, struct image_output output)
{
    struct image_writer writer;
    bool good = image_writer_open(&writer, &tiling->shape, output) &&
                (tiling->planar ? decode_planes(reader, tiling, &writer)
                                : decode_run(reader, tiling, write_row, &writer));

    image_writer_close(&writer);
    return good;
}
