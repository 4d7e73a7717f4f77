/* The groups, the largest first. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/options.h"
#include "cli/row.h"
#include "totals.h"

struct ranked {
    struct number key;
    size_t group;
};

static struct number result(const struct totals *totals, const struct figure *figures, int figure)
{
    return figure < 0
               ? (struct number){.value = NAN}
               : figure_result(totals_measured(totals, (size_t)figure)->kind, &figures[figure]);
}

static int largest_first(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    int order = isnan(a->key.value) || isnan(b->key.value)
                    ? !isnan(b->key.value) - !isnan(a->key.value)
                    : number_compare(b->key, a->key);

    return order ? order : a->group < b->group ? -1 : 1;
}

static bool declare_suffixed(const struct strings *columns, const char *suffix)
{
    for (size_t i = 0; i < columns->count; i++) {
        char *name = text_format("%s%s", columns->items[i], suffix);

        if (!name)
            return false;
        rows_declare_one(name);
        free(name);
    }
    return true;
}

static bool print_header(const struct totals *totals)
{
    rows_declare("rows");
    for (size_t i = 0; i < totals->sums.count; i++)
        rows_declare_one(totals->sums.items[i]);
    rows_declare(totals->packed >= 0 ? "ratio_pct share_pct" : "share_pct");
    if (!declare_suffixed(&totals->geomeans, "_geomean") ||
        !declare_suffixed(&totals->maxima, "_max"))
        return false;
    for (size_t i = 0; i < totals->group.count; i++)
        if (rows_have_own(totals->group.items[i]))
            usage_error("--group: the table would have two columns '%s'", totals->group.items[i]);
    return rows_start(ROWS_PASSED, &totals->group);
}

static void print_row(const struct totals *totals, char **cells, const struct figure *figures,
                      double all)
{
    int sums = (int)totals->sums.count,
        others = (int)(totals->geomeans.count + totals->maxima.count);
    double unpacked = result(totals, figures, totals->unpacked).value;
    double whole = isnan(unpacked) ? result(totals, figures, totals->bytes).value : unpacked;

    row_begin(NULL, cells);
    for (int i = 0; i <= sums; i++)
        row_number(result(totals, figures, i));
    if (totals->packed >= 0)
        row_fraction(whole != 0 ? 100 * result(totals, figures, totals->packed).value / whole
                                : NAN);
    row_fraction(all != 0 ? 100 * result(totals, figures, totals->key_figure).value / all : NAN);
    for (int i = 1; i <= others; i++)
        row_number(result(totals, figures, sums + i));
    row_end();
}

/* Returns whether every cell is "(other)". */
static bool find_cells(const struct totals *totals, size_t group, char **cells)
{
    char *at = (char *)interned(&totals->groups.names, group).bytes;
    bool other = totals->group.count;

    for (size_t i = 0; i < totals->group.count; i++, at += strlen(at) + 1)
        other &= strcmp(cells[i] = at, OTHER) == 0;
    return other;
}

static bool merge_group(const struct totals *totals, struct figure *figures, size_t group)
{
    for (size_t i = 0; i < totals->figures; i++)
        if (!figure_merge(totals_measured(totals, i)->kind, &figures[i],
                          &totals_of(totals, group)[i]))
            return fail_reworded("the sum of %s %s", totals_measured(totals, i)->column,
                                 error_cause());
    return true;
}

/* Keeps the groups that get rows of their own, and adds the others to `rest`. */
static bool keep_top(const struct totals *totals, struct ranked *ranking, size_t *count, size_t top,
                     struct figure *rest, char **cells)
{
    size_t kept = 0;

    for (size_t i = 0; i < *count; i++)
        if (!top || (kept < top && !find_cells(totals, ranking[i].group, cells)))
            ranking[kept++] = ranking[i];
        else if (!merge_group(totals, rest, ranking[i].group))
            return false;
    *count = kept;
    return true;
}

bool totals_print(struct totals *totals, size_t top)
{
    size_t count = totals->groups.count;
    struct ranked *ranking = allocate(count, sizeof *ranking);
    struct figure *rest = allocate(totals->figures, sizeof *rest);
    char **cells = allocate(totals->group.count, sizeof *cells);
    bool good = ranking && rest && cells;
    bool skips = totals_measured(totals, (size_t)totals->key_figure)->kind == FIGURE_SUM_OF_KNOWN;
    double all = 0;

    for (size_t i = 0; good && i < count; i++) {
        ranking[i] = (struct ranked){result(totals, totals_of(totals, i), totals->key_figure), i};
        all += skips && isnan(ranking[i].key.value) ? 0 : ranking[i].key.value;
    }
    if (good)
        qsort(ranking, count, sizeof *ranking, largest_first);
    good = good && keep_top(totals, ranking, &count, top, rest, cells) && print_header(totals);
    for (size_t i = 0; good && i < count; i++) {
        find_cells(totals, ranking[i].group, cells);
        print_row(totals, cells, totals_of(totals, ranking[i].group), all);
    }
    for (size_t i = 0; good && i < totals->group.count; i++)
        cells[i] = OTHER;
    if (good && rest->known)
        print_row(totals, cells, rest, all);
    free(ranking);
    free(rest);
    free(cells);
    return good;
}
