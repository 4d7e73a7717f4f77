/* sizefit: a container's floor, page and marginal cost, from a sweep of its sizes. */
#include <math.h>

#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "cli/tables.h"
#include "sweeps.h"

static struct sweeps sweeps;
static bool steps;

static const struct flag flags[] = {
    {"-x, --varied COLUMN", "what was varied (the first column)", .text = &sweeps.x},
    {"-y, --size COLUMN", "the size (the second column)", .text = &sweeps.size},
    {"--minus COLUMN", "the payload, taken off for the slopes and the trend",
     .text = &sweeps.payload},
    {"-g, --group COLUMNS", "fit each group of rows on its own", .words = &sweeps.group},
    {"--steps", "print the rows, with overhead, step and marginal cost", .set = &steps},
    {0},
};

static const struct tool tool = {
    .name = "sizefit",
    .purpose = "Find the floor, the page and the marginal cost in a sweep of sizes.",
    .example = "sizefit -x count -y size --minus payload sweep.tsv",
    .operands = "[table ...]",
    .flags = flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static void print_steps(const struct point *points, size_t complete, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        row_begin(NULL, points[i].cells);
        row_number(points[i].overhead);
        if (i && i < complete) {
            double run = number_subtract(points[i].x, points[i - 1].x).value;

            row_number(number_subtract(points[i].size, points[i - 1].size));
            row_fraction(
                run > 0 ? number_subtract(points[i].overhead, points[i - 1].overhead).value / run
                        : NAN);
        } else {
            row_missing(2);
        }
        row_end();
    }
}

static bool print_fit(const struct table *table, const struct point *points, size_t complete)
{
    char *group[COLUMN_LIMIT];
    struct fit fit;

    if (!fit_points(points, complete, &fit))
        return false;
    for (size_t i = 0; i < sweeps.group.count; i++)
        group[i] = points->cells[table_column(table, sweeps.group.items[i])];
    row_begin(NULL, group);
    row_count(fit.points);
    row_count(fit.steps);
    row_number(fit.floor);
    row_number(fit.page ? number_of_size(fit.page) : (struct number){.value = NAN});
    row_fraction(fit.slope);
    row_fraction(fit.slope_lo);
    row_fraction(fit.slope_hi);
    row_fraction(fit.spread);
    row_text(fit.trend);
    row_end();
    return true;
}

int main(int argc, char **argv)
{
    struct table table = {0};

    options_parse(&tool, argc, argv);
    if (sweeps.group.count > COLUMN_LIMIT)
        usage_error("--group takes at most %d columns", COLUMN_LIMIT);
    rows_declare(steps ? "overhead step marginal"
                       : "points steps floor page slope slope_lo slope_hi spread trend");
    options_need_memory(sweeps_list_needed(&sweeps));
    if (tables_read(&table, &sweeps.needed, sweeps_read, &sweeps) &&
        rows_start(ROWS_PASSED, steps ? &table.columns : &sweeps.group))
        for (size_t i = 0; i < sweeps.groups.count; i++) {
            struct buffer *points = sweeps_points(&sweeps, i);
            size_t count = points->size / sizeof(struct point),
                   complete = fit_sort(points->data, count);

            if (steps)
                print_steps(points->data, complete, count);
            else if (!print_fit(&table, points->data, complete))
                complain(NULL);
        }
    sweeps_free(&sweeps);
    table_close(&table);
    return process_finish();
}
