#include "picture.h"

#include <stdlib.h>

#include "base/error.h"
#include "image/samples.h"
#include "io/spool.h"
#include "mix/analyze.h"

enum { SPOOL_MEMORY = 32 << 20 };

bool picture_read(struct picture *picture, struct image *image)
{
    const struct shape *shape = &image->shape;
    size_t count = shape_row_samples(shape);
    uint16_t *row = allocate(2 * count, sizeof *row);

    *picture = (struct picture){.shape = *shape,
                                .spool = spool_create(SPOOL_MEMORY),
                                .map = allocate(1, sizeof *picture->map)};
    bool good = row && picture->spool && picture->map;
    while (good && image->rows_read < shape->height && (good = image_read_row(image, row))) {
        uint8_t *stored = (uint8_t *)(row + count);

        value_map_note(picture->map, row, count);
        good = spool_append(picture->spool, stored, samples_store(stored, row, count, shape));
    }
    free(row);
    return good;
}

bool picture_sample(struct picture *sample, const struct picture *whole, uint8_t grid)
{
    uint64_t size = whole->spool->size / whole->shape.height;

    *sample = *whole;
    sample->shape.height = 0;
    bool good = (sample->spool = spool_create(SPOOL_MEMORY));
    for (uint32_t y = 0; good && y < whole->shape.height; y++)
        if (analyze_in_sample(&whole->shape, grid, y)) {
            good = spool_copy(whole->spool, y * size, (y + 1) * size, spool_sink(sample->spool));
            sample->shape.height++;
        }
    return good;
}

bool picture_grid(const struct picture *picture, uint8_t *grid)
{
    size_t count = shape_row_samples(&picture->shape), height = analyze_height(&picture->shape);
    uint16_t *rows = allocate(count * height, sizeof *rows);
    struct picture_reader reader;
    bool good = picture_open(&reader, picture) && rows;

    for (size_t y = 0; good && y < height; y++)
        good = image_read_row(&reader.image, rows + y * count);
    good = good && analyze_grid(&picture->shape, rows, grid);
    picture_close(&reader);
    free(rows);
    return good;
}

bool picture_open(struct picture_reader *reader, const struct picture *picture)
{
    *reader = (struct picture_reader){.reader = spool_reader(picture->spool)};
    return reader_allocate(&reader->reader, READER_BLOCK) &&
           image_open_bare(&reader->image, &reader->reader, &picture->shape, false);
}

void picture_close(struct picture_reader *reader)
{
    image_close(&reader->image);
    reader_free(&reader->reader);
}
