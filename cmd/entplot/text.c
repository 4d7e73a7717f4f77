/* A chart in a terminal. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/label.h"
#include "cli/process.h"
#include "draw.h"

/* The nearest of the 256 colours to the SVG's. All are of middle lightness, to show on dark and on
 * light, and each series has a shape of its own too. */
static const struct style {
    int color;
    const char *unicode, *ascii;
} styles[MOST_SERIES] = {
    {32, "●", "#"},  {166, "■", "*"}, {36, "▲", "^"},  {169, "◆", "o"},
    {136, "▼", "v"}, {99, "×", "x"},  {244, "+", "+"}, {31, "○", "@"},
    {130, "□", "="}, {65, "△", "%"},  {133, "◇", "&"}, {243, "▽", "~"},
};

enum { DEFAULT_COLUMNS = 80, DEFAULT_ROWS = 12, TICK_COLUMNS = 12 };

struct canvas {
    const struct chart *chart;
    struct screen screen;
    int margin, width; /* left of the axis, and right of it */
    size_t bars_drawn;
    int inked; /* the series whose colour is on, plus one */
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

struct screen screen_detect(void)
{
    const char *locale = setting("LC_ALL")     ? setting("LC_ALL")
                         : setting("LC_CTYPE") ? setting("LC_CTYPE")
                                               : setting("LANG");
    const char *terminal = setting("TERM"), *columns = setting("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    struct winsize size;

    /* Through a pipe, what we draw is still likely to end up where our messages do. */
    for (int fd = STDOUT_FILENO; width <= 0 && fd <= STDERR_FILENO; fd++)
        width = ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
    return (struct screen){
        .columns = width > 0 ? (int)MIN(MAX(width, 30), 1000) : DEFAULT_COLUMNS,
        .rows = DEFAULT_ROWS,
        .unicode = locale && (strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8")),
        .color = output_is_terminal() && !setting("NO_COLOR") &&
                 !(terminal && strcmp(terminal, "dumb") == 0),
    };
}

static void put(const struct canvas *canvas, const char *unicode, const char *ascii)
{
    fputs(canvas->screen.unicode ? unicode : ascii, stdout);
}

static int width_of(const struct canvas *canvas, const char *text, int most)
{
    return label_width(text, most, canvas->screen.unicode ? LABEL_UNICODE : LABEL_ASCII);
}

static int put_text(const struct canvas *canvas, const char *text, int most)
{
    return label_write(text, most, canvas->screen.unicode ? LABEL_UNICODE : LABEL_ASCII);
}

static void ink(struct canvas *canvas, int series_plus_one)
{
    if (canvas->screen.color && series_plus_one != canvas->inked && series_plus_one)
        printf("\033[38;5;%dm", styles[series_plus_one - 1].color);
    else if (canvas->screen.color && series_plus_one != canvas->inked)
        fputs("\033[0m", stdout);
    canvas->inked = series_plus_one;
}

/* A single series needs no shape, so it gets solid blocks. */
static void put_series(struct canvas *canvas, size_t series, const char *block)
{
    ink(canvas, (int)series + 1);
    put(canvas, canvas->chart->series_count > 1 ? styles[series].unicode : block,
        styles[series].ascii);
}

static void end_line(struct canvas *canvas)
{
    ink(canvas, 0);
    putchar('\n');
}

static void put_title(const struct canvas *canvas, const struct axis *axis, bool centred)
{
    int unit = (int)strlen(axis->unit), most = canvas->width - unit;

    if (centred)
        printf("%*s", canvas->margin + 1 + (most - width_of(canvas, axis->title, most)) / 2, "");
    put_text(canvas, axis->title, most);
    puts(axis->unit);
}

/* Two rows of the raster make one line. */
static void put_raster_line(struct canvas *canvas, const uint8_t *upper)
{
    const struct series *series = canvas->chart->series;
    const uint8_t *lower = upper + canvas->width;
    int blanks = 0;

    for (int x = 0; x < canvas->width; x++) {
        bool lower_wins =
            !upper[x] || (lower[x] && series[lower[x] - 1].count < series[upper[x] - 1].count);
        size_t shown = lower_wins ? lower[x] : upper[x];

        if (!shown) {
            blanks++;
            continue;
        }
        printf("%*s", blanks, "");
        blanks = 0;
        put_series(canvas, shown - 1, !lower[x] ? "▀" : !upper[x] ? "▄" : "█");
    }
    end_line(canvas);
}

static bool put_area(struct canvas *canvas)
{
    const struct axis *up = &canvas->chart->up;
    int rows = canvas->screen.rows;
    uint8_t *cells = chart_raster(canvas->chart, canvas->width, 2 * rows);
    char text[TICK_SIZE];

    if (!cells)
        return false;
    put_title(canvas, up, false);
    for (int row = 0; row < rows; row++) {
        const char *label = "";

        for (int i = 0; i <= axis_steps(up); i++)
            if (axis_cell(up, axis_tick(up, i), rows) == rows - 1 - row)
                label = axis_label(up, axis_tick(up, i), text);
        printf("%*s ", canvas->margin - 1, label);
        put(canvas, *label ? "┤" : "│", *label ? "+" : "|");
        put_raster_line(canvas, cells + (size_t)2 * (size_t)row * (size_t)canvas->width);
    }
    free(cells);
    return true;
}

static void put_bar(void *context, const struct mark *mark)
{
    struct canvas *canvas = context;
    const struct axis *axis = &canvas->chart->across;
    const char *label = canvas->chart->labels.items[canvas->bars_drawn++];
    int zero = axis_edge(axis, axis_origin(axis), canvas->width),
        end = axis_edge(axis, mark->y0, canvas->width);
    char text[TICK_SIZE];

    printf("%*s", canvas->margin - 1 - width_of(canvas, label, canvas->margin - 1), "");
    put_text(canvas, label, canvas->margin - 1);
    put(canvas, " │", " |");
    printf("%*s", MIN(zero, end), "");
    for (int i = 0; i < MAX(abs(end - zero), mark->y0 != 0); i++)
        put_series(canvas, mark->series, "█");
    ink(canvas, 0);
    printf(" %s\n", axis_value(axis, mark->y0, text));
}

static void put_bottom(const struct canvas *canvas)
{
    const struct axis *axis = &canvas->chart->across;
    int tick = 0, written = 0;
    char text[TICK_SIZE];

    printf("%*s", canvas->margin, "");
    put(canvas, "└", "+");
    for (int x = 0; x < canvas->width; x++) {
        bool ticked = false;

        for (;
             tick <= axis_steps(axis) && axis_cell(axis, axis_tick(axis, tick), canvas->width) == x;
             tick++)
            ticked = true;
        put(canvas, ticked ? "┬" : "─", ticked ? "+" : "-");
    }
    putchar('\n');
    for (tick = 0; tick <= axis_steps(axis); tick++) {
        int length = (int)strlen(axis_label(axis, axis_tick(axis, tick), text));
        int start =
            canvas->margin + 1 + axis_cell(axis, axis_tick(axis, tick), canvas->width) - length / 2;

        start = MIN(start, canvas->screen.columns - length);
        if (start > written)
            written += printf("%*s%s", start - written, "", text);
    }
    putchar('\n');
    put_title(canvas, axis, true);
}

static void put_legend(struct canvas *canvas)
{
    int written = 0, most = canvas->screen.columns - canvas->margin - 3;

    for (size_t i = 0; i < canvas->chart->series_count; i++) {
        const char *name = canvas->chart->series[i].name;

        if (!canvas->chart->series[i].count)
            continue;
        if (written && written + 5 + width_of(canvas, name, most) > canvas->screen.columns) {
            putchar('\n');
            written = 0;
        }
        written += printf("%*s", written ? 3 : canvas->margin + 1, "") + 2;
        put_series(canvas, i, "█");
        ink(canvas, 0);
        putchar(' ');
        written += put_text(canvas, name, most);
    }
    putchar('\n');
}

static int widest_label(const struct canvas *canvas)
{
    const struct chart *chart = canvas->chart;
    int widest = 1, most = canvas->screen.columns / 3;
    char text[TICK_SIZE];

    for (size_t i = 0; chart->kind == CHART_BARS && i < chart->labels.count; i++)
        widest = MAX(widest, width_of(canvas, chart->labels.items[i], most));
    for (int i = 0; chart->kind != CHART_BARS && i <= axis_steps(&chart->up); i++)
        widest = MAX(widest, (int)strlen(axis_label(&chart->up, axis_tick(&chart->up, i), text)));
    return widest;
}

bool draw_text(struct chart *chart, struct screen screen)
{
    struct canvas canvas = {chart, .screen = screen};
    bool bars = chart_has_bars(chart);
    int ticks =
        (bars ? screen.columns * 2 / 3 : screen.columns) / (bars ? TICK_COLUMNS : TICK_COLUMNS - 3);

    if (!chart_finish(chart, ticks, MAX(screen.rows / 3, 2), screen.columns - TICK_COLUMNS))
        return false;
    canvas.margin = widest_label(&canvas) + 1;
    canvas.width = MAX(screen.columns - canvas.margin - 1 - (bars ? TICK_COLUMNS : 0), 6);
    /* Every bin gets the same number of columns. */
    if (chart->kind == CHART_HISTOGRAM && canvas.width >= chart->bins)
        canvas.width -= canvas.width % chart->bins;
    if (chart->title) {
        put_text(&canvas, chart->title, screen.columns);
        putchar('\n');
    }
    if (bars ? !chart_each_mark(chart, put_bar, &canvas) : !put_area(&canvas))
        return false;
    put_bottom(&canvas);
    put_legend(&canvas);
    return output_check();
}
