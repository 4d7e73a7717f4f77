/* A chart, gathered from a table and ready to be drawn as text or as SVG. */
#ifndef ENTPLOT_CHART_H
#define ENTPLOT_CHART_H

#include "axis.h"
#include "base/intern.h"
#include "table/table.h"

enum { MOST_SERIES = 12, BAR_LIMIT = 1000 };

enum chart_kind { CHART_POINTS, CHART_HISTOGRAM, CHART_BARS };

/* A rectangle in the units of the axes. A point has no height, and no width unless its row is an
 * extent of a file. */
struct mark {
    double x0, x1, y0, y1;
    size_t series;
};

struct series {
    char *name;
    uint64_t count;
};

struct chart {
    /* Set by the caller; the rest starts zeroed. `x` is unused by a histogram. */
    enum chart_kind kind; /* points become bars if x turns out to be text */
    const char *x, *group, *title;
    bool group_implied; /* it may be absent, and is not used if it is `x` */
    struct strings y;
    bool log_x, log_y; /* bars and a histogram have one axis of values, which takes either */

    struct axis across, up; /* bars have their values across, and nothing up */
    struct series series[MOST_SERIES];
    size_t series_count;
    int bins;
    uint64_t count;              /* of marks */
    bool has_numbers, has_words; /* among the cells of x; the words are those like "-" and "null" */
    struct strings labels;       /* of the marks, while they are few enough to be bars */

    struct source *marks; /* a spool: the scales are known only after the last row */
    struct intern_table series_names;
    struct buffer name, y_title;
    double x_least, x_most, y_least, y_most;
};

/* A table_use, whose context is the chart. */
bool chart_read(void *context, struct table *table, bool first);

/* Once the last row has been read. A column of nothing but "-" names pipes. */
static inline bool chart_has_bars(const struct chart *chart)
{
    return chart->kind == CHART_BARS ||
           (chart->has_words && !chart->has_numbers && chart->count <= BAR_LIMIT);
}

/* Chooses the scales, for about so many ticks each way, and at most so many bins. */
bool chart_finish(struct chart *chart, int ticks_across, int ticks_up, int bins);

/* Marks with no x are left out, as are those that a log scale cannot show, unless they are bars. */
bool chart_each_mark(const struct chart *chart, void (*use)(void *context, const struct mark *mark),
                     void *context);
void chart_free(struct chart *chart);

/* The series that shows in each cell of a grid, plus one; 0 where there is no mark. Row 0 is the
 * top. The series with the fewest marks wins a cell, so that an odd window stays visible. */
uint8_t *chart_raster(const struct chart *chart, int columns, int rows);

#endif
