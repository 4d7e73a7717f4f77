/* entplot: a table as a chart, in the terminal or as SVG. */
#include "cli/options.h"
#include "cli/process.h"
#include "cli/tables.h"
#include "draw.h"

enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

static char *x = "offset", *group, *title;
static struct chart chart;
static bool histogram, svg;
static int color, width, height;

static const struct flag flags[] = {
    {"-x, --across COLUMN", "the horizontal axis (offset); text gives bars", .text = &x},
    {"-y, --up COLUMNS", "the values, with commas between (entropy)", .words = &chart.y},
    {"-g, --group COLUMN", "what to colour by (name)", .text = &group},
    {"--hist", "draw the distribution of the values", .set = &histogram},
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

static bool list_needed(struct strings *needed)
{
    /* A histogram has one column, and it may be named either way. */
    bool good = chart.y.count ||
                strings_add(&chart.y, histogram && options_given("across") ? x : "entropy");

    good = good && (histogram || strings_add(needed, x)) && (!group || strings_add(needed, group));
    for (size_t i = 0; good && i < chart.y.count; i++)
        good = strings_add(needed, chart.y.items[i]);
    return good;
}

static bool draw(void)
{
    struct screen screen = screen_detect();

    screen.columns = width ? width : screen.columns;
    screen.rows = height ? height : screen.rows;
    screen.color = color == COLOR_AUTO ? screen.color : color == COLOR_ALWAYS;
    return svg ? draw_svg(&chart) : draw_text(&chart, screen);
}

int main(int argc, char **argv)
{
    struct strings needed = {0};
    struct table table = {0};

    options_parse(&tool, argc, argv);
    options_exclude("svg", "width height");
    if (chart.y.count > MOST_SERIES)
        usage_error("-y takes at most %d columns", MOST_SERIES);
    chart.kind = histogram ? CHART_HISTOGRAM : CHART_POINTS;
    chart.x = x;
    chart.title = title;
    chart.group = group ? group : "name";
    chart.group_implied = !group;
    options_need_memory(list_needed(&needed));
    if (tables_read(&table, &needed, chart_read, &chart) && !draw())
        complain(NULL);
    chart_free(&chart);
    table_close(&table);
    strings_free(&needed);
    return process_finish();
}
