#include "sweeps.h"

#include <stdlib.h>

#include "base/error.h"

bool sweeps_list_needed(struct sweeps *sweeps)
{
    char *named[] = {sweeps->x, sweeps->size, sweeps->payload};
    bool good = true;

    for (size_t i = 0; good && i < LENGTH(named); i++)
        good = !named[i] || strings_add(&sweeps->needed, named[i]);
    for (size_t i = 0; good && i < sweeps->group.count; i++)
        good = strings_add(&sweeps->needed, sweeps->group.items[i]);
    return good;
}

/* The column is needed from then on, which is how a repeated header is known. */
static bool choose_column(struct sweeps *sweeps, const struct table *table, char **name)
{
    for (size_t i = 0; !*name && i < table->columns.count; i++)
        if (*table->columns.items[i] && strings_find(&sweeps->needed, table->columns.items[i]) < 0)
            return strings_add(&sweeps->needed, *name = table->columns.items[i]);
    return *name || fail("needs two columns, for x and for the size; -x and -y name them");
}

static bool add_point(struct sweeps *sweeps, const struct table *table)
{
    struct number payload = number_of_size(0);
    struct point point;
    size_t number;

    if (!table_number(table, table_column(table, sweeps->x), &point.x) ||
        !table_number(table, table_column(table, sweeps->size), &point.size) ||
        (sweeps->payload && !table_number(table, table_column(table, sweeps->payload), &payload)) ||
        !groups_find(&sweeps->groups, table, sizeof(struct buffer), &number))
        return false;
    struct buffer *points = sweeps_points(sweeps, number);
    point.overhead = number_subtract(point.size, payload);
    point.order = points->size;
    point.cells = strings_copy(&table->row);
    if (point.cells && buffer_append(points, &point, sizeof point))
        return true;
    free(point.cells);
    return false;
}

bool sweeps_read(void *context, struct table *table, bool first)
{
    struct sweeps *sweeps = context;
    bool good =
        choose_column(sweeps, table, &sweeps->x) && choose_column(sweeps, table, &sweeps->size);

    for (size_t i = 0; good && first && i < sweeps->group.count; i++)
        good = groups_add_column(&sweeps->groups, table_column(table, sweeps->group.items[i]));
    while (good && table_next(table))
        good = add_point(sweeps, table);
    return good && !table->failed;
}

void sweeps_free(struct sweeps *sweeps)
{
    for (size_t i = 0; i < sweeps->groups.count; i++) {
        struct buffer *points = sweeps_points(sweeps, i);

        for (size_t j = 0; j < points->size / sizeof(struct point); j++)
            free(((struct point *)points->data)[j].cells);
        buffer_free(points);
    }
    groups_free(&sweeps->groups);
    strings_free(&sweeps->needed);
}
