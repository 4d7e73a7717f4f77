/* Tables, through each kind of reader. The first byte says which. */
#include "entplot/draw.h"
#include "fuzz.h"
#include "pickmin/selection.h"
#include "sizediff/renames.h"
#include "sizefit/sweeps.h"

static void pick(struct table *table, const char *path, bool pareto)
{
    struct rules rules = {.key = "packed",
                          .by = "backend",
                          .second = pareto ? "offset" : NULL,
                          .keep = pareto ? SIZE_MAX : 2};
    struct selection selection = {.rules = &rules};
    struct strings needed = {0};

    conditions_add_equal(&rules.where, "offset", "1.0");
    rules.where.count = pareto;
    conditions_add_equal(&rules.baseline, "backend", "zlib-9");
    rules.baseline.count = pareto;
    if (rules_columns(&rules, &needed) && conditions_columns(&rules.baseline, &needed) &&
        table_open(table, path, &needed) && selection_read(&selection, table, true) &&
        selection_finish(&selection, table))
        for (size_t i = 0; i < selection.groups.count; i++) {
            ranking_settle(&selection_group(&selection, i)->ranking, rules.keep);
            if (pareto)
                ranking_keep_pareto(&selection_group(&selection, i)->ranking);
        }
    selection_free(&selection);
    strings_free(&needed);
}

static void fit(struct table *table, const char *path)
{
    struct sweeps sweeps = {0};
    struct fit result;

    if (sweeps_list_needed(&sweeps) && table_open(table, path, &sweeps.needed) &&
        sweeps_read(&sweeps, table, true))
        for (size_t i = 0; i < sweeps.groups.count; i++) {
            struct buffer *points = sweeps_points(&sweeps, i);

            CHECK(fit_points(points->data,
                             fit_sort(points->data, points->size / sizeof(struct point)), &result));
        }
    sweeps_free(&sweeps);
}

static void plot(struct table *table, const char *path, enum chart_kind kind, bool svg)
{
    char *columns[] = {"offset", "packed"};
    struct strings needed = {columns, 2, 2};
    struct chart chart = {kind, "offset", "name", .group_implied = true};

    if (strings_add(&chart.y, "packed") && table_open(table, path, &needed) &&
        chart_read(&chart, table, true))
        (void)(svg ? draw_svg(&chart) : draw_text(&chart, (struct screen){40, 5, true, true}));
    chart_free(&chart);
    strings_free(&chart.y);
}

static void read_sizes(struct table *table, const char *path)
{
    char *columns[] = {"offset"};
    struct strings needed = {columns, 1, 1};
    uint64_t size;

    for (bool opened = table_open(table, path, &needed); opened && table_next(table);) {
        CHECK(table->row.count == table->columns.count);
        CHECK(!table_size(table, table_column(table, "offset"), &size) || size <= INT64_MAX);
    }
}

/* Against itself, no part may differ. */
static void compare(struct table *table, const char *path)
{
    char *columns[] = {"offset", "packed"};
    struct strings needed = {.items = columns, .count = 2};
    struct comparison comparison = {
        .group = {.items = columns, .count = 1}, .key = "packed", .by_file = true};
    bool good = true;

    for (int side = OLD; good && side < SIDES; side++)
        good = table_open(table, path, &needed) && comparison_read(&comparison, table, side);
    good = good && comparison_finish(&comparison) && renames_by_version(&comparison);
    for (size_t i = 0; good && i < comparison.names.count; i++)
        CHECK(comparison_part(&comparison, i)->sides[OLD].size ==
              comparison_part(&comparison, i)->sides[NEW].size);
    comparison_free(&comparison);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_file(bytes + (size > 0), size - (size > 0));
    int way = size ? *bytes % 8 : 0;
    struct table table = {0};

    if (way < 2)
        pick(&table, path, way);
    else if (way == 2)
        fit(&table, path);
    else if (way == 3 && size % 2)
        compare(&table, path);
    else if (way == 3)
        read_sizes(&table, path);
    else
        plot(&table, path, way & 1 ? CHART_HISTOGRAM : CHART_POINTS, way & 2);
    table_close(&table);
    return 0;
}
