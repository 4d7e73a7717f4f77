#include "chart.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "cli/process.h"
#include "io/spool.h"

enum { SPOOL_MEMORY = 4 << 20, CHUNK = 512, MOST_BINS = 128 };

struct columns {
    int x, extent, group, y[MOST_SERIES];
};

static bool append_text(struct buffer *buffer, const char *separator, const char *text)
{
    buffer->size -= buffer->size > 0;
    return (!buffer->size || buffer_append(buffer, separator, strlen(separator))) &&
           buffer_append(buffer, text, strlen(text) + 1);
}

/* Groups past the last colour share it. */
static bool find_series(struct chart *chart, const char *group, const char *y, size_t *number)
{
    struct intern_table *names = &chart->series_names;
    struct buffer *name = &chart->name;

    name->size = 0;
    if (group && chart->group_implied && strcmp(group, "-") == 0)
        group = NULL;
    if ((group && !append_text(name, "", *group ? group : "NA")) ||
        ((!group || chart->y.count > 1) && !append_text(name, " ", y)))
        return false;
    if (names->count >= MOST_SERIES && intern_lookup(names, name->data, name->size) == SIZE_MAX) {
        *number = MOST_SERIES - 1;
        if (strcmp(chart->series[*number].name, "(others)") == 0)
            return true;
        free(chart->series[*number].name);
        return (chart->series[*number].name = duplicate("(others)"));
    }
    if (!intern(names, name->data, name->size, number))
        return false;
    return *number < chart->series_count ||
           (chart->series[chart->series_count++].name = duplicate(name->data));
}

static bool add_mark(struct chart *chart, struct mark mark, const char *label)
{
    chart->count++;
    if (label && chart->count <= BAR_LIMIT) {
        char *copy = duplicate(label);

        if (!copy || !strings_add(&chart->labels, copy)) {
            free(copy);
            return false;
        }
    }
    if (chart->kind == CHART_BARS && chart->count > BAR_LIMIT)
        return fail("column %s is text, which gives bars, and there are more than the limit of %d; "
                    "choose some with pickmin --top",
                    chart->x, BAR_LIMIT);
    return spool_append(chart->marks, &mark, sizeof mark);
}

/* A cell with only digits and marks that is not a number is a mistake, not a label. */
static bool read_x(struct chart *chart, const struct table *table, const struct columns *columns,
                   struct mark *mark)
{
    const char *cell = table->row.items[columns->x];
    struct number x, extent = number_of_size(0);

    if (!table_number(table, columns->x, &x)) {
        if ((chart->count > BAR_LIMIT && chart->has_numbers) ||
            (!cell[strspn(cell, "0123456789.,")] && strchr(cell, ',')))
            return false;
        chart->kind = CHART_BARS;
        return true;
    }
    chart->has_numbers |= !isnan(x.value);
    chart->has_words |= strcmp(cell, "-") == 0 || strcmp(cell, "null") == 0;
    if (columns->extent >= 0 && !table_number(table, columns->extent, &extent))
        return false;
    mark->x0 = x.value;
    mark->x1 = x.value + (extent.value > 0 ? extent.value : 0);
    return true;
}

static bool read_row(struct chart *chart, const struct table *table, const struct columns *columns)
{
    char *const *cells = table->row.items;
    struct mark mark = {0};
    struct number y;

    if (chart->kind == CHART_POINTS && !read_x(chart, table, columns, &mark))
        return false;
    for (size_t i = 0; i < chart->y.count; i++) {
        if (!table_number(table, columns->y[i], &y))
            return false;
        mark.y0 = mark.y1 = y.value;
        if (!isnan(y.value) &&
            (!find_series(chart, columns->group < 0 ? NULL : cells[columns->group],
                          chart->y.items[i], &mark.series) ||
             !add_mark(chart, mark, columns->x < 0 ? NULL : cells[columns->x])))
            return false;
    }
    return true;
}

bool chart_read(void *context, struct table *table, bool first)
{
    struct chart *chart = context;
    bool has_x = chart->kind != CHART_HISTOGRAM;
    struct columns columns = {
        .x = has_x ? table_column(table, chart->x) : -1,
        .extent = has_x && strcasecmp(chart->x, "offset") == 0 ? table_column(table, "bytes") : -1,
        .group = chart->group ? table_column(table, chart->group) : -1,
    };

    if (chart->group_implied && columns.group == columns.x)
        columns.group = -1;
    for (size_t i = 0; i < chart->y.count; i++)
        columns.y[i] = table_column(table, chart->y.items[i]);
    if (first && !(chart->marks = spool_create(SPOOL_MEMORY)))
        return false;
    while (table_next(table))
        if (!read_row(chart, table, &columns))
            return false;
    return !table->failed;
}

static bool place_mark(const struct chart *chart, struct mark *mark)
{
    bool points = chart->kind == CHART_POINTS;

    if (points && chart->log_x) {
        mark->x0 = log10(mark->x0 > 0 ? mark->x0 : mark->x1);
        mark->x1 = log10(mark->x1);
    }
    if (!chart->bins && (chart->log_y || (chart->log_x && !points)))
        mark->y0 = mark->y1 = log10(fmax(mark->y0, 0));
    return chart->kind == CHART_BARS ||
           (!isnan(mark->x0) && mark->x0 > -INFINITY && mark->y0 > -INFINITY);
}

bool chart_each_mark(const struct chart *chart, void (*use)(void *context, const struct mark *mark),
                     void *context)
{
    struct mark marks[CHUNK];
    size_t got;

    for (uint64_t offset = 0; offset < chart->marks->size; offset += got) {
        if (!source_read(chart->marks, offset, marks, sizeof marks, &got))
            return false;
        for (size_t i = 0; i < got / sizeof *marks; i++)
            if (place_mark(chart, &marks[i]))
                use(context, &marks[i]);
    }
    return true;
}

struct bins {
    const struct axis *axis;
    int count;
    uint64_t rows[MOST_BINS][MOST_SERIES];
};

static void add_to_bin(void *context, const struct mark *mark)
{
    struct bins *bins = context;

    bins->rows[axis_cell(bins->axis, mark->y0, bins->count)][mark->series]++;
}

/* Replaces the marks by stacked bars. Each step of the axis has a whole number of them. */
static bool make_bins(struct chart *chart, int most, int ticks_up)
{
    int steps = axis_steps(&chart->across);
    struct bins bins = {&chart->across, .count = MAX(MIN(most, MOST_BINS) / steps, 1) * steps};
    double width = (chart->across.to - chart->across.from) / bins.count, highest = 0;

    if (!chart_each_mark(chart, add_to_bin, &bins))
        return false;
    source_close(chart->marks);
    if (!(chart->marks = spool_create(SPOOL_MEMORY)))
        return false;
    for (int bin = 0; bin < bins.count; bin++) {
        struct mark mark = {chart->across.from + bin * width,
                            .x1 = chart->across.from + (bin + 1) * width};

        for (; mark.series < chart->series_count; mark.series++) {
            mark.y0 = mark.y1;
            highest = fmax(highest, mark.y1 += (double)bins.rows[bin][mark.series]);
            if (mark.y1 > mark.y0 && !spool_append(chart->marks, &mark, sizeof mark))
                return false;
        }
    }
    chart->bins = bins.count;
    chart->up = axis_make("rows", "rows", 0, highest, (int)fmin(ticks_up, highest), true);
    return true;
}

/* With a single input, "model.bin lo_entropy" says no more than "lo_entropy". */
static void drop_common_name(struct chart *chart)
{
    const char *first = chart->series[0].name, *space = strrchr(first, ' ');
    size_t length = space && strings_find(&chart->y, first) < 0 ? (size_t)(space + 1 - first) : 0;

    for (size_t i = 1; i < chart->series_count; i++)
        if (strncmp(chart->series[i].name, first, length) != 0)
            return;
    for (size_t i = 0; i < chart->series_count; i++)
        memmove(chart->series[i].name, chart->series[i].name + length,
                strlen(chart->series[i].name + length) + 1);
}

static void measure_mark(void *context, const struct mark *mark)
{
    struct chart *chart = context;

    chart->count++;
    chart->series[mark->series].count++;
    if (mark->y0 == -INFINITY)
        return;
    chart->x_least = MIN(chart->x_least, mark->x0);
    chart->x_most = MAX(chart->x_most, mark->x1);
    chart->y_least = MIN(chart->y_least, mark->y0);
    chart->y_most = MAX(chart->y_most, mark->y0);
}

static struct axis make_axis(bool log, const char *title, const char *column, double least,
                             double most, int ticks, bool round_ends)
{
    return log ? axis_make_log(title, column, least, most, ticks)
               : axis_make(title, column, least, most, ticks, round_ends);
}

bool chart_finish(struct chart *chart, int ticks_across, int ticks_up, int bins)
{
    const char *y = chart->y.items[0];
    bool log = chart->log_x || chart->log_y;

    if (chart_has_bars(chart))
        chart->kind = CHART_BARS;
    uint64_t read = chart->count;
    chart->count = 0;
    chart->x_least = chart->y_least = INFINITY;
    chart->x_most = chart->y_most = -INFINITY;
    if (!chart_each_mark(chart, measure_mark, chart))
        return false;
    if (chart->y_least > chart->y_most)
        return fail("there is nothing to draw: no row has a value%s", log ? " above 0" : "");
    if (log && chart->count < read)
        notice(NULL, "the rows without a value above 0 are left out of the log scale");
    for (size_t i = 0; i < chart->y.count; i++)
        if (!append_text(&chart->y_title, ", ", chart->y.items[i]))
            return false;
    if (fmax(chart->y_most, -chart->y_least) > 1e300 ||
        fmax(chart->x_most, -chart->x_least) > 1e300)
        return fail("a value is too large to draw");
    if (chart->group_implied && chart->y.count > 1 && chart->series_count <= chart->y.count)
        drop_common_name(chart);
    if (chart->kind == CHART_HISTOGRAM) {
        chart->across = make_axis(log, chart->y_title.data, y, chart->y_least, chart->y_most,
                                  ticks_across, true);
        return make_bins(chart, bins, ticks_up);
    }
    if (chart->kind == CHART_BARS) {
        chart->across = make_axis(log, chart->y_title.data, y,
                                  log ? chart->y_least - 0.1 : fmin(chart->y_least, 0),
                                  log ? chart->y_most : fmax(chart->y_most, 0), ticks_across, true);
        return true;
    }
    chart->across = make_axis(chart->log_x, chart->x, chart->x, chart->x_least, chart->x_most,
                              ticks_across, false);
    chart->up = make_axis(chart->log_y, chart->y_title.data, y, chart->y_least, chart->y_most,
                          ticks_up, true);
    return true;
}

void chart_free(struct chart *chart)
{
    for (size_t i = 0; i < chart->series_count; i++)
        free(chart->series[i].name);
    for (size_t i = 0; i < chart->labels.count; i++)
        free(chart->labels.items[i]);
    strings_free(&chart->labels);
    source_close(chart->marks);
    intern_free(&chart->series_names);
    buffer_free(&chart->name);
    buffer_free(&chart->y_title);
}
