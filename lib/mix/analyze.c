#include "mix/analyze.h"

#include <stdlib.h>

#include "base/error.h"
#include "image/grid.h"
#include "image/samples.h"

enum {
    ANALYZED_PIXELS = 1 << 20,
    BANDS = 4,
    LEAST_SAMPLE = 1 << 15,
    MOST_SAMPLE = 1 << 19,
};

uint32_t analyze_height(const struct shape *shape)
{
    return MIN(shape->height, ANALYZED_PIXELS / shape->width);
}

bool analyze_grid(const struct shape *shape, const uint16_t *rows, uint8_t *side)
{
    struct shape top = *shape;
    struct grid grid = {0};

    top.height = analyze_height(shape);
    uint8_t *stored = allocate((size_t)shape_bytes(&top), 1);
    bool good = stored && samples_store(stored, rows, shape_row_samples(&top) * top.height, &top) &&
                grid_find(&grid, &top, stored, 0);

    *side = (uint8_t)grid.side;
    free(grid.tiles);
    free(stored);
    return good;
}

bool analyze_in_sample(const struct shape *shape, uint8_t grid, uint32_t y)
{
    uint64_t pixels =
        MIN(MAX((uint64_t)shape->width * shape->height / 8, LEAST_SAMPLE), MOST_SAMPLE);
    uint64_t unit = grid ? grid : 16, band = MAX(pixels / shape->width / BANDS / unit, 1);
    uint64_t period = (shape->height + unit * BANDS - 1) / (unit * BANDS);

    return period <= band || y / unit % period - (period - band) / 2 < band;
}

/* Where there is a grid, many details repeat, so residuals alone cannot win. */
void analyze_variants(const struct shape *shape, uint8_t grid,
                      struct model_settings variants[VARIANTS])
{
    variants[0] = model_defaults(shape, grid > 0, grid);
    variants[1] = model_defaults(shape, true, 0);
}
