#include "totals.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "cli/process.h"
#include "table/sizes.h"
#include "table/total.h"

static bool add_figure(struct totals *totals, const struct table *table, const char *column,
                       enum figure_kind kind)
{
    if (kind == FIGURE_SUM && column && strcasecmp(column, "values") == 0)
        kind = FIGURE_SUM_OF_KNOWN;
    struct measured measured = {column, kind, column ? table_column(table, column) : -1};

    totals->figures++;
    return buffer_append(&totals->measured, &measured, sizeof measured);
}

static bool add_figures(struct totals *totals, const struct table *table,
                        const struct strings *columns, enum figure_kind kind)
{
    for (size_t i = 0; i < columns->count; i++)
        if (!add_figure(totals, table, columns->items[i], kind))
            return false;
    return true;
}

static bool choose_sums(struct totals *totals, const struct table *table)
{
    bool chosen = totals->sums.count;

    for (char *const *column = size_columns; !chosen && *column; column++)
        if (table_column(table, *column) >= 0 && strings_find(&totals->group, *column) < 0 &&
            !strings_add(&totals->sums, *column))
            return false;
    return !totals->key || strcasecmp(totals->key, "rows") == 0 ||
           strings_find(&totals->sums, totals->key) >= 0 || strings_add(&totals->sums, totals->key);
}

static int figure_of_sum(const struct totals *totals, const char *column)
{
    int place = strings_find(&totals->sums, column);

    return place < 0 ? -1 : place + 1;
}

static bool plan(struct totals *totals, const struct table *table)
{
    if (!choose_sums(totals, table) || !add_figure(totals, table, NULL, FIGURE_SUM) ||
        !add_figures(totals, table, &totals->sums, FIGURE_SUM) ||
        !add_figures(totals, table, &totals->geomeans, FIGURE_GEOMEAN) ||
        !add_figures(totals, table, &totals->maxima, FIGURE_MAX))
        return false;
    totals->packed = figure_of_sum(totals, "packed");
    totals->unpacked = figure_of_sum(totals, "unpacked");
    totals->bytes = figure_of_sum(totals, "bytes");
    totals->key_figure = MAX(figure_of_sum(totals, totals->key ? totals->key : "stored"),
                             !totals->key && totals->sums.count);
    if (totals->packed >= 0 && totals->bytes < 0 && table_column(table, "bytes") >= 0) {
        totals->bytes = (int)totals->figures;
        if (!add_figure(totals, table, "bytes", FIGURE_SUM))
            return false;
    }
    for (size_t i = 0; i < totals->group.count; i++)
        if (!groups_add_column(&totals->groups, table_column(table, totals->group.items[i])))
            return false;
    return true;
}

static bool add_row(struct totals *totals, struct table *table, int part)
{
    size_t group;

    if (part >= 0 &&
        !(table->row.items[part] = rewrite_name(&totals->rewrite, table->row.items[part])))
        return false;
    if (!groups_find(&totals->groups, table, totals->figures * sizeof(struct figure), &group))
        return false;
    for (size_t i = 0; i < totals->figures; i++) {
        const struct measured *measured = totals_measured(totals, i);
        struct number cell = number_of_size(1);

        if (measured->column && (!table_number(table, measured->place, &cell) ||
                                 !table_check_count(table, measured->place, cell)))
            return false;
        struct figure figure = figure_of_cell(measured->kind, cell);
        if (!figure_merge(measured->kind, &totals_of(totals, group)[i], &figure))
            return fail_reworded("line %" PRIu64 ": the sum of %s %s", table->line,
                                 measured->column, error_cause());
    }
    return true;
}

bool totals_read(void *context, struct table *table, bool first)
{
    struct totals *totals = context;
    const struct rewrite *rewrite = &totals->rewrite;
    int part =
        rewrite->fold || rewrite->depth || rewrite->matching ? table_column(table, "part") : -1;
    size_t group;

    if (first &&
        (!plan(totals, table) ||
         (!totals->group.count &&
          !groups_find(&totals->groups, table, totals->figures * sizeof(struct figure), &group))))
        return false;
    int key =
        totals_measured(totals, (size_t)MAX(totals->key_figure, totals->sums.count > 0))->place;
    for (struct running_total running = {0}; table_next(table);) {
        enum total_verdict verdict = total_judge(&running, table, key);

        if (verdict != TOTAL_NOT)
            notice(table_path(table), error_cause());
        if (verdict != TOTAL_CERTAIN && !add_row(totals, table, part))
            return false;
    }
    return !table->failed;
}

void totals_free(struct totals *totals)
{
    rewrite_free(&totals->rewrite);
    buffer_free(&totals->measured);
    groups_free(&totals->groups);
}
