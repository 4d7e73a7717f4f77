/* A heat map: a value at each place of a grid. */
#ifndef ENTPLOT_HEAT_H
#define ENTPLOT_HEAT_H

#include "draw.h"

enum { ACROSS, DOWN, DIRECTIONS };

struct patch {
    double start[DIRECTIONS], size[DIRECTIONS], value;
};

struct heat_side {
    const char *column;
    struct intern_table labels; /* its cells, unless the rows are rectangles */
    double from, to;
};

/* The caller sets the columns and the title, and the rest starts zeroed. */
struct heat {
    struct heat_side sides[DIRECTIONS];
    const char *z, *title;
    bool rectangles; /* the rows have a width and a height, and the values are by area */
    struct buffer patches;
    struct axis scale;
};

/* A table_use, whose context is the map. */
bool heat_read(void *context, struct table *table, bool first);
bool heat_finish(struct heat *heat);

/* The mean in each cell of a grid, or NaN. */
double *heat_raster(const struct heat *heat, int columns, int rows);
void heat_free(struct heat *heat);

bool heat_draw_text(const struct heat *heat, struct screen screen);
bool heat_draw_svg(const struct heat *heat);

#endif
