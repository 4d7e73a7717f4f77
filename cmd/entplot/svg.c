/* A chart as a standalone SVG. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/label.h"
#include "draw.h"
#include "shapes.h"

enum { AREA_HEIGHT = 280, BAR_HEIGHT = 20, CELL = 2 }; /* pixels */

/* More marks than this are drawn through a raster, which bounds the size of the file. */
enum { MOST_SHAPES = 2000, LABEL_LETTERS = 44 };

struct figure {
    const struct chart *chart;
    int left, top, width, height; /* of the plotting area */
    size_t bars_drawn;
    struct mark previous[MOST_SERIES];
    bool started[MOST_SERIES], unordered;
};

static double x_of(const struct figure *figure, double value)
{
    return figure->left + figure->width * axis_share(&figure->chart->across, value);
}

static double y_of(const struct figure *figure, double value)
{
    return figure->top + figure->height * (1 - axis_share(&figure->chart->up, value));
}

static int width_of(const char *text, int most)
{
    return LETTER * label_width(text, most, LABEL_XML);
}

static void put_axes(const struct figure *figure)
{
    const struct axis *across = &figure->chart->across, *up = &figure->chart->up;
    int bottom = figure->top + figure->height;
    char text[TICK_SIZE];

    for (int i = 0; i <= axis_steps(across); i++) {
        double x = x_of(figure, axis_tick(across, i));

        svg_line(x, figure->top, x, bottom + 4, "#e0e0e0");
        svg_text(x, bottom + LINE, "text-anchor=\"middle\"",
                 axis_label(across, axis_tick(across, i), text), TICK_SIZE, "");
    }
    svg_text(figure->left + figure->width / 2.0, bottom + 2 * LINE, "text-anchor=\"middle\"",
             across->title, 90, across->unit);
    for (int i = 0; up->title && i <= axis_steps(up); i++) {
        double y = y_of(figure, axis_tick(up, i));

        svg_line(figure->left - 4, y, figure->left + figure->width, y, "#e0e0e0");
        svg_text(figure->left - 8, y + 4, "text-anchor=\"end\"",
                 axis_label(up, axis_tick(up, i), text), TICK_SIZE, "");
    }
    if (up->title)
        svg_text(-(figure->top + figure->height / 2.0), EDGE + 8,
                 "text-anchor=\"middle\" transform=\"rotate(-90)\"", up->title, 34, up->unit);
    svg_line(figure->left, figure->top, figure->left, bottom, "#555555");
    svg_line(figure->left, bottom, figure->left + figure->width, bottom, "#555555");
}

static void put_bar(void *context, const struct mark *mark)
{
    struct figure *figure = context;
    double zero = x_of(figure, axis_origin(&figure->chart->across)), end = x_of(figure, mark->y0),
           y = figure->top + BAR_HEIGHT * (double)figure->bars_drawn;
    char text[TICK_SIZE];

    svg_text(figure->left - 8, y + 14, "text-anchor=\"end\"",
             figure->chart->labels.items[figure->bars_drawn++], LABEL_LETTERS, "");
    svg_box(fmin(zero, end), y + 3, fabs(end - zero), BAR_HEIGHT - 6, svg_colors[mark->series]);
    svg_text(fmax(zero, end) + 5, y + 14, "fill=\"#555555\"",
             axis_value(&figure->chart->across, mark->y0, text), TICK_SIZE, "");
}

/* Points that go from left to right in each series are a sweep, and are joined by lines. */
static void check_order(void *context, const struct mark *mark)
{
    struct figure *figure = context;

    figure->unordered |=
        figure->started[mark->series] && mark->x0 <= figure->previous[mark->series].x0;
    figure->started[mark->series] = true;
    figure->previous[mark->series] = *mark;
}

static void put_shape(void *context, const struct mark *mark)
{
    struct figure *figure = context;
    const struct mark *previous = &figure->previous[mark->series];
    const char *color = svg_colors[mark->series];
    double x = x_of(figure, mark->x0), y = y_of(figure, mark->y1),
           width = x_of(figure, mark->x1) - x;

    if (mark->y1 > mark->y0) {
        double height = fmax(y_of(figure, mark->y0) - y, 1.5);

        svg_box(x + 0.5, y_of(figure, mark->y0) - height, width - 1, height, color);
    } else if (mark->x1 > mark->x0) {
        svg_box(x, y - 2, fmax(width, 2), 4, color);
    } else {
        if (figure->started[mark->series] && !figure->unordered)
            svg_line(x_of(figure, previous->x0), y_of(figure, previous->y0), x, y, color);
        printf("<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\"/>\n", x, y,
               figure->chart->count > 200 ? 2 : 4, color);
        check_order(figure, mark);
    }
}

/* One path a series, of its runs of cells. */
static bool put_raster(const struct figure *figure)
{
    int columns = figure->width / CELL, rows = figure->height / CELL;
    uint8_t *cells = chart_raster(figure->chart, columns, rows);

    for (size_t series = 0; cells && series < figure->chart->series_count; series++) {
        printf(
            "<path transform=\"translate(%d %d) scale(%d)\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" "
            "stroke-linecap=\"round\" d=\"M0 0",
            figure->left + 1, figure->top + 1, CELL, svg_colors[series]);
        for (int x = 0; x < columns; x++)
            for (int y = 0, run = 0; y <= rows; y++) {
                if (y < rows && cells[y * columns + x] == series + 1) {
                    run++;
                } else if (run) {
                    printf("M%d %dv%d.1", x, y - run, run - 1);
                    run = 0;
                }
            }
        puts("\"/>");
    }
    free(cells);
    return cells;
}

static bool put_marks(struct figure *figure)
{
    const struct chart *chart = figure->chart;

    if (chart->kind == CHART_BARS)
        return chart_each_mark(chart, put_bar, figure);
    if (chart->kind == CHART_POINTS && chart->count > MOST_SHAPES)
        return put_raster(figure);
    if (!chart_each_mark(chart, check_order, figure))
        return false;
    memset(figure->started, 0, sizeof figure->started);
    return chart_each_mark(chart, put_shape, figure);
}

/* Returns where it ends, whether or not it is written. */
static int put_legend(const struct figure *figure, bool write)
{
    int x = figure->left, y = figure->top + figure->height + 3 * LINE + 6;

    for (size_t i = 0; i < figure->chart->series_count; i++) {
        const char *name = figure->chart->series[i].name;
        int width = 2 * LINE + width_of(name, LABEL_LETTERS);

        if (!figure->chart->series[i].count)
            continue;
        if (i && x + width > WIDTH) {
            x = figure->left;
            y += LINE;
        }
        if (write) {
            svg_box(x, y - 10, 12, 12, svg_colors[i]);
            svg_text(x + 17, y, "", name, LABEL_LETTERS, "");
        }
        x += width;
    }
    return y + EDGE;
}

static struct figure lay_out(const struct chart *chart)
{
    bool bars = chart->kind == CHART_BARS;
    struct figure figure = {chart, .top = EDGE + (chart->title ? LINE + 8 : 0)};
    char text[TICK_SIZE];
    int widest = 0;

    for (size_t i = 0; bars && i < chart->labels.count; i++)
        widest = MAX(widest, width_of(chart->labels.items[i], LABEL_LETTERS));
    for (int i = 0; !bars && i <= axis_steps(&chart->up); i++)
        widest = MAX(widest, LINE + width_of(axis_label(&chart->up, axis_tick(&chart->up, i), text),
                                             TICK_SIZE));
    figure.left = EDGE + widest + 10;
    figure.width = (WIDTH - figure.left - (bars ? 80 : 36)) / CELL * CELL;
    figure.height = bars ? BAR_HEIGHT * (int)chart->count : AREA_HEIGHT;
    return figure;
}

bool draw_svg(struct chart *chart)
{
    if (!chart_finish(chart, chart_has_bars(chart) ? 6 : 9, 6, 96))
        return false;
    struct figure figure = lay_out(chart);
    int height = put_legend(&figure, false);

    svg_begin(height, chart->title, figure.left);
    put_axes(&figure);
    if (!put_marks(&figure))
        return false;
    put_legend(&figure, true);
    return svg_end();
}
