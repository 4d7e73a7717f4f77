#include "picture.h"

#include <stdlib.h>

#include "base/error.h"
#include "image/samples.h"
#include "io/spool.h"
#include "mix/analyze.h"

enum { SPOOL_MEMORY = 32 << 20, EVERY_ROW = -1 };

static bool keep_rows(struct picture *picture, struct image *image, int grid)
{
    const struct shape *shape = &image->shape;
    size_t count = shape_row_samples(shape);
    uint16_t *row = allocate(2 * count, sizeof *row);
    *picture =
        (struct picture){*shape, spool_create(SPOOL_MEMORY), allocate(1, sizeof(struct value_map))};
    picture->shape.height = 0;
    bool good = row && picture->spool && picture->map;
    for (uint32_t y = 0; good && y < shape->height; y++) {
        uint8_t *stored = (uint8_t *)(row + count);

        good = image_read_row(image, row);
        if (good && grid == EVERY_ROW)
            value_map_note(picture->map, row, count);
        if (good && (grid == EVERY_ROW || analyze_in_sample(shape, (uint8_t)grid, y))) {
            good = spool_append(picture->spool, stored, samples_store(stored, row, count, shape));
            picture->shape.height++;
        }
    }
    free(row);
    return good;
}

void picture_free(struct picture *picture)
{
    source_close(picture->spool);
    free(picture->map);
}

bool picture_read(struct picture *picture, struct image *image)
{
    return keep_rows(picture, image, EVERY_ROW);
}

bool picture_sample(struct picture *sample, const struct picture *whole, uint8_t grid)
{
    struct picture_reader reader;
    bool good = picture_open(&reader, whole) && keep_rows(sample, &reader.image, grid);

    if (good)
        *sample->map = *whole->map;

    picture_close(&reader);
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
