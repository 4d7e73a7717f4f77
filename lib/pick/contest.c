#include "pick/contest.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "error.h"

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

static bool bind_columns(struct contest *contest, const struct table *table)
{
    struct rules *rules = contest->rules;

    contest->key = table_column(table, rules->key);
    contest->second = rules->second ? table_column(table, rules->second) : -1;
    contest->backend = table_column(table, "backend");
    contest->has_baseline = conditions_bind(&rules->baseline, table);
    conditions_bind(&rules->where, table);
    for (int i = 0; i < (rules->grouped ? (int)rules->group.count : contest->backend); i++) {
        int column = rules->grouped ? table_column(table, rules->group.items[i]) : i;

        if (!groups_add_column(&contest->groups, column))
            return false;
    }
    return true;
}

/* Comparing two runs as if they were one would crown whichever had the smaller input. */
static bool check_backend(struct contest *contest, const struct table *table, size_t group)
{
    const char *backend = table->row.items[contest->backend];
    size_t pair[2] = {group}, known = contest->entrants.count, entrant;

    if (!index_find(&contest->backends, backend, strlen(backend) + 1, &pair[1]))
        return false;
    if (contest->rules->grouped)
        return true;
    return index_find(&contest->entrants, pair, sizeof pair, &entrant) &&
           (entrant == known ||
            fail("line %" PRIu64 ": a group has %s twice, so different runs are mixed; tell them "
                 "apart with -n or -L where they are made, or choose the groups with -g",
                 table->line, backend));
}

static bool read_figure(const struct contest *contest, const struct table *table,
                        struct number *figure)
{
    const struct strings *plus = &contest->rules->plus;
    struct number cost;

    if (!table_number(table, contest->key, figure))
        return false;
    for (size_t i = 0; i < plus->count; i++) {
        if (!table_number(table, table_column(table, plus->items[i]), &cost))
            return false;
        *figure = number_add(*figure, cost);
    }
    return true;
}

static bool enter_row(struct contest *contest, const struct table *table)
{
    const struct rules *rules = contest->rules;
    struct number figure, second = number_of_size(0);
    bool eligible, control = false;
    size_t number;

    if (!groups_find(&contest->groups, table, sizeof(struct group), &number) ||
        (contest->backend >= 0 && !check_backend(contest, table, number)) ||
        !read_figure(contest, table, &figure) ||
        (contest->second >= 0 && !table_number(table, contest->second, &second)) ||
        !conditions_test(&rules->where, table, &eligible) ||
        (contest->has_baseline && !conditions_test(&rules->baseline, table, &control)))
        return false;

    struct group *group = contest_group(contest, number);
    if (control && !group->has_baseline && !isnan(figure.value)) {
        group->has_baseline = true;
        group->baseline = figure;
    }
    if (!eligible || isnan(second.value) || (isnan(figure.value) && !rules->list_na))
        return true;
    return ranking_add(&group->ranking, rules->keep, &table->row,
                       rules->largest ? number_negate(figure) : figure, second);
}

bool contest_enter(void *context, struct table *table, bool first)
{
    struct contest *contest = context;

    if (first && !bind_columns(contest, table))
        return false;
    while (table_next(table))
        if (!enter_row(contest, table))
            return false;
    return !table->failed;
}

struct number contest_figure(const struct contest *contest, const struct contender *contender)
{
    return contest->rules->largest ? number_negate(contender->score) : contender->score;
}

void contest_free(struct contest *contest)
{
    for (size_t i = 0; i < contest->groups.count; i++)
        ranking_free(&contest_group(contest, i)->ranking);
    groups_free(&contest->groups);
    index_free(&contest->backends);
    index_free(&contest->entrants);
}
