#include "selection.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"

bool rules_columns(const struct rules *rules, struct strings *columns)
{
    bool good =
        strings_add(columns, rules->key) && (!rules->second || strings_add(columns, rules->second));

    for (size_t i = 0; good && i < rules->plus.count; i++)
        good = strings_add(columns, rules->plus.items[i]);
    for (size_t i = 0; good && i < rules->group.count; i++)
        good = strings_add(columns, rules->group.items[i]);
    return good && conditions_columns(&rules->where, columns);
}

static bool bind_columns(struct selection *selection, const struct table *table)
{
    struct rules *rules = selection->rules;

    selection->key = table_column(table, rules->key);
    selection->second = rules->second ? table_column(table, rules->second) : -1;
    selection->backend = table_column(table, "backend");
    selection->has_baseline = conditions_bind(&rules->baseline, table);
    conditions_bind(&rules->where, table);
    for (int i = 0; i < (rules->grouped ? (int)rules->group.count : selection->backend); i++) {
        int column = rules->grouped ? table_column(table, rules->group.items[i]) : i;

        if (!groups_add_column(&selection->groups, column))
            return false;
    }
    return true;
}

/* Comparing two runs as if they were one would crown whichever had the smaller input. */
static bool check_backend(struct selection *selection, const struct table *table, size_t group)
{
    const char *backend = table->row.items[selection->backend];
    size_t pair[2] = {group}, known = selection->pairs_seen.count, number;

    if (!intern(&selection->backends, backend, strlen(backend) + 1, &pair[1]))
        return false;
    if (selection->rules->grouped)
        return true;
    return intern(&selection->pairs_seen, pair, sizeof pair, &number) &&
           (number == known ||
            fail("line %" PRIu64 ": a group has %s twice, so different runs are mixed; tell them "
                 "apart with -n or -L where they are made, or choose the groups with -g",
                 table->line, backend));
}

static bool read_figure(const struct selection *selection, const struct table *table,
                        struct number *figure)
{
    const struct strings *plus = &selection->rules->plus;
    struct number cost;

    if (!table_number(table, selection->key, figure))
        return false;
    for (size_t i = 0; i < plus->count; i++) {
        if (!table_number(table, table_column(table, plus->items[i]), &cost))
            return false;
        *figure = number_add(*figure, cost);
    }
    return true;
}

static bool add_row(struct selection *selection, const struct table *table)
{
    const struct rules *rules = selection->rules;
    struct number figure, second = number_of_size(0);
    bool eligible, control = false;
    size_t number;

    if (!groups_find(&selection->groups, table, sizeof(struct group), &number) ||
        (selection->backend >= 0 && !check_backend(selection, table, number)) ||
        !read_figure(selection, table, &figure) ||
        (selection->second >= 0 && !table_number(table, selection->second, &second)) ||
        !conditions_test(&rules->where, table, &eligible) ||
        (selection->has_baseline && !conditions_test(&rules->baseline, table, &control)))
        return false;

    struct group *group = selection_group(selection, number);
    if (control && !group->has_baseline && !isnan(figure.value)) {
        group->has_baseline = true;
        group->baseline = figure;
    }
    if (!eligible || isnan(second.value) || (isnan(figure.value) && !rules->list_na))
        return true;
    return ranking_add(&group->ranking, rules->keep, &table->row,
                       rules->largest ? number_negate(figure) : figure, second);
}

bool selection_read(void *context, struct table *table, bool first)
{
    struct selection *selection = context;

    if (first && !bind_columns(selection, table))
        return false;
    while (table_next(table))
        if (!add_row(selection, table))
            return false;
    return !table->failed;
}

struct number selection_figure(const struct selection *selection, const struct candidate *candidate)
{
    return selection->rules->largest ? number_negate(candidate->score) : candidate->score;
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; i < selection->groups.count; i++)
        ranking_free(&selection_group(selection, i)->ranking);
    groups_free(&selection->groups);
    intern_free(&selection->backends);
    intern_free(&selection->pairs_seen);
}
