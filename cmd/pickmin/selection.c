#include "selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "cli/process.h"
#include "table/total.h"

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
    selection->by = table_column(table, rules->by);
    conditions_bind(&rules->baseline, table);
    conditions_bind(&rules->where, table);
    for (int i = 0; i < (rules->grouped ? (int)rules->group.count : selection->by); i++) {
        int column = rules->grouped ? table_column(table, rules->group.items[i]) : i;

        if (!groups_add_column(&selection->groups, column))
            return false;
    }
    return true;
}

/* Comparing two runs as if they were one would pick whichever had the smaller input. */
static bool check_once(struct selection *selection, const struct table *table, size_t group,
                       uint64_t *seen, size_t contestant)
{
    size_t pair[] = {group, contestant}, known = selection->pairs_seen.count, number = known;

    if (contestant < 64) {
        number -= *seen >> contestant & 1;
        *seen |= (uint64_t)1 << contestant;
    } else if (!intern(&selection->pairs_seen, pair, sizeof pair, &number)) {
        return false;
    }
    return number == known ||
           fail("line %" PRIu64 ": a group has %s twice, so different runs are mixed; tell them "
                "apart with -n or -L where they are made, or choose the groups with -g",
                table->line, table->row.items[selection->by]);
}

/* Returns the state of the row's group, of either kind. */
static void *enter_group(struct selection *selection, const struct table *table, size_t *contestant)
{
    size_t size = selection->rules->wins ? sizeof(struct winner) : sizeof(struct group), group;

    if (!groups_find(&selection->groups, table, size, &group))
        return NULL;
    void *state = (char *)selection->groups.states.data + group * size;
    if (selection->by < 0)
        return state;
    const char *name = table->row.items[selection->by];
    return intern(&selection->contestants, name, strlen(name) + 1, contestant) &&
                   (selection->rules->grouped ||
                    check_once(selection, table, group, state, *contestant))
               ? state
               : NULL;
}

static bool read_figure(struct selection *selection, const struct table *table,
                        struct number *figure)
{
    const struct strings *plus = &selection->rules->plus;
    struct number cost;

    if (!table_number(table, selection->key, figure))
        return false;
    if (!selection->warned && !table_check_count(table, selection->key, *figure)) {
        error_reword("%s if it is thousands", error_cause());
        notice(NULL, error_cause());
        selection->warned = true;
    }
    for (size_t i = 0; i < plus->count; i++) {
        if (!table_number(table, table_column(table, plus->items[i]), &cost))
            return false;
        *figure = number_add(*figure, cost);
    }
    return true;
}

/* That of the row's backend, or -1 if it is not zlib. */
static int zlib_level(const struct table *table, int column)
{
    const char *name = column < 0 ? "" : table->row.items[column];

    return strncmp(name, "zlib-", 5) == 0 && isdigit((unsigned char)name[5]) && !name[6]
               ? name[5] - '0'
               : -1;
}

static bool add_row(void *context, const struct table *table)
{
    struct selection *selection = context;
    const struct rules *rules = selection->rules;
    struct number figure, second = number_of_size(0);
    bool eligible, control = false;
    size_t contestant = 0;
    void *state = enter_group(selection, table, &contestant);

    if (!state || !read_figure(selection, table, &figure) ||
        (selection->second >= 0 && !table_number(table, selection->second, &second)) ||
        !conditions_test(&rules->where, table, &eligible) ||
        !conditions_test(&rules->baseline, table, &control))
        return false;

    struct number score = rules->largest ? number_negate(figure) : figure;
    if (rules->wins) {
        struct winner *winner = state;

        if (eligible && !isnan(score.value) &&
            (!winner->contestant || number_compare(score, winner->score) < 0))
            *winner = (struct winner){winner->seen, contestant + 1, score};
        return true;
    }
    struct group *group = state;
    int rank = rules->baseline.count ? control : 1 + zlib_level(table, selection->by);
    if (rank > group->baseline_rank && !isnan(figure.value)) {
        group->baseline_rank = rank;
        group->baseline = figure;
    }
    if (!eligible || isnan(second.value) || (isnan(figure.value) && !rules->list_na))
        return true;
    return ranking_add(&group->ranking, rules->keep, &table->row, score, second);
}

bool selection_read(void *context, struct table *table, bool first)
{
    struct selection *selection = context;

    if (first && !bind_columns(selection, table))
        return false;
    for (struct running_total running = {0}; table_next(table);) {
        enum total_verdict verdict = total_judge(&running, table, selection->key);

        if (verdict != TOTAL_NOT)
            notice(table_path(table), error_cause());
        if (verdict == TOTAL_CERTAIN)
            continue;
        bool waits = conditions_note(&selection->rules->where, table);
        waits |= conditions_note(&selection->rules->baseline, table);
        if (waits || selection->backlog.spool ? !backlog_add(&selection->backlog, table)
                                              : !add_row(selection, table))
            return false;
    }
    return !table->failed;
}

bool selection_finish(struct selection *selection, struct table *table)
{
    return backlog_replay(&selection->backlog, table, add_row, selection);
}

struct number selection_figure(const struct selection *selection, const struct candidate *candidate)
{
    return selection->rules->largest ? number_negate(candidate->score) : candidate->score;
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; !selection->rules->wins && i < selection->groups.count; i++)
        ranking_free(&selection_group(selection, i)->ranking);
    groups_free(&selection->groups);
    backlog_free(&selection->backlog);
    intern_free(&selection->contestants);
    intern_free(&selection->pairs_seen);
}
