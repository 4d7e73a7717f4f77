/* A chart's marks on a grid, for a terminal or a crowded SVG. */
#include <stdlib.h>

#include "base/error.h"
#include "chart.h"

struct raster {
    const struct chart *chart;
    int columns, rows;
    uint8_t *cells;
};

static void paint(void *context, const struct mark *mark)
{
    const struct raster *raster = context;
    const struct chart *chart = raster->chart;
    int left = axis_cell(&chart->across, mark->x0, raster->columns),
        bottom = axis_cell(&chart->up, mark->y0, raster->rows);
    int right = MAX(axis_edge(&chart->across, mark->x1, raster->columns), left + 1);
    int top = mark->y1 > mark->y0 ? MAX(axis_edge(&chart->up, mark->y1, raster->rows), bottom + 1)
                                  : bottom + 1;

    for (int y = bottom; y < top; y++)
        for (int x = left; x < right; x++) {
            uint8_t *cell =
                &raster
                     ->cells[(size_t)(raster->rows - 1 - y) * (size_t)raster->columns + (size_t)x];

            if (!*cell || chart->series[mark->series].count < chart->series[*cell - 1].count)
                *cell = (uint8_t)(mark->series + 1);
        }
}

uint8_t *chart_raster(const struct chart *chart, int columns, int rows)
{
    struct raster raster = {chart, columns, rows, allocate((size_t)columns, (size_t)rows)};

    if (raster.cells && chart_each_mark(chart, paint, &raster))
        return raster.cells;
    free(raster.cells);
    return NULL;
}
