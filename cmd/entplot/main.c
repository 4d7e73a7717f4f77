/* entplot: a table as a chart, in the terminal or as SVG. */
#include "cli/options.h"
#include "cli/process.h"
#include "cli/tables.h"
#include "heat.h"
#include "treemap.h"

enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };
enum { LOG_X, LOG_Y, LOG_BOTH };
enum { HEAT_LINES = 40 };

static char *x, *z, *group, *title;
static struct strings y, needed;
static bool histogram, heat, treemap, svg;
static int color, width, height, log_scale = -1;

static const struct flag flags[] = {
    {"-x, --across COLUMN", "the horizontal axis (offset); text gives bars", .text = &x},
    {"-y, --up COLUMNS", "the values, with commas between (entropy)", .words = &y},
    {"-z, --shade COLUMN", "with --heat, the value at each -x and -y (bits)", .text = &z},
    {"-g, --group COLUMN", "what to colour by (name)", .text = &group},
    {"--log x|y|xy", "give those axes a log scale", .choice = &log_scale},
    {"--hist", "draw the distribution of the values", .set = &histogram},
    {"--heat", "draw a heat map", .set = &heat},
    {"--treemap", "draw an SVG in which -g COLUMNS nest and -y is the area", .set = &treemap},
    {"--svg", "write a standalone SVG", .set = &svg},
    {"--title TEXT", "put this above the chart", .text = &title},
    {"--width N", "columns of text (the terminal's)", .integer = &width, .min = 30, .max = 1000},
    {"--height N", "lines of the plotting area (12)", .integer = &height, .min = 3, .max = 200},
    {"--color auto|always|never", "colour the text (auto: on a terminal, unless NO_COLOR)",
     .choice = &color},
    {0},
};

static const struct tool tool = {
    .name = "entplot",
    .purpose = "Draw a table as a chart, in the terminal or as SVG.",
    .example = "winclass model.bin | entplot -g class",
    .operands = "[table ...]",
    .flags = flags,
    .common = FLAGS_JOBS,
};

static char *need(char *column)
{
    options_need_memory(!column || strings_add(&needed, column));
    return column;
}

static struct screen choose_screen(void)
{
    struct screen screen = screen_detect();

    screen.columns = width ? width : screen.columns;
    screen.rows = height ? height : heat ? HEAT_LINES : screen.rows;
    screen.color = color == COLOR_AUTO ? screen.color : color == COLOR_ALWAYS;
    return screen;
}

/* The plot functions return false for an error that has not been reported yet. */
static bool plot_chart(struct table *table)
{
    /* A histogram has one column, and it may be named either way. */
    options_need_memory(y.count || strings_add(&y, histogram && x ? x : "entropy"));
    x = x ? x : "offset";
    struct chart chart = {histogram ? CHART_HISTOGRAM : CHART_POINTS,
                          histogram ? x : need(x),
                          group ? need(group) : "name",
                          title,
                          .group_implied = !group,
                          .y = y,
                          .log_x = log_scale == LOG_X || log_scale == LOG_BOTH,
                          .log_y = log_scale >= LOG_Y};

    for (size_t i = 0; i < y.count; i++)
        need(y.items[i]);
    bool good = !tables_read(table, &needed, chart_read, &chart) ||
                (svg ? draw_svg(&chart) : draw_text(&chart, choose_screen()));
    chart_free(&chart);
    return good;
}

static bool plot_heat(struct table *table)
{
    struct heat map = {.title = title};

    map.sides[ACROSS].column = need(x ? x : "x");
    map.sides[DOWN].column = need(y.count ? y.items[0] : "y");
    map.z = need(z ? z : "bits");
    bool good =
        !tables_read(table, &needed, heat_read, &map) ||
        (heat_finish(&map) && (svg ? heat_draw_svg(&map) : heat_draw_text(&map, choose_screen())));
    heat_free(&map);
    return good;
}

static bool plot_treemap(struct table *table)
{
    struct treemap map = {.area = y.count ? need(y.items[0]) : NULL, .title = title};

    options_need_memory(group ? strings_split(&map.groups, group, ',')
                              : strings_add(&map.groups, "part"));
    if (map.groups.count > MOST_TREE_LEVELS)
        usage_error("-g takes at most %d columns", MOST_TREE_LEVELS);
    for (size_t i = 0; i < map.groups.count; i++)
        need(map.groups.items[i]);
    bool good = !tables_read(table, &needed, treemap_read, &map) || treemap_draw(&map);
    strings_free(&map.groups);
    treemap_free(&map);
    return good;
}

int main(int argc, char **argv)
{
    struct table table = {0};

    options_parse(&tool, argc, argv);
    options_exclude("svg", "width height");
    options_exclude("heat", "hist treemap log group");
    options_exclude("treemap", "hist log across width height");
    if (z && !heat)
        usage_error("-z needs --heat");
    if (y.count > (heat || treemap ? 1 : MOST_SERIES))
        usage_error("-y takes at most %s", heat || treemap ? "one column here" : "12 columns");
    if (!(heat ? plot_heat : treemap ? plot_treemap : plot_chart)(&table))
        complain(NULL);
    table_close(&table);
    return process_finish();
}
