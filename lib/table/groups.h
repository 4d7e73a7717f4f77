/* Rows that agree in some columns, numbered in order of first appearance. Starts zeroed. */
#ifndef TABLE_GROUPS_H
#define TABLE_GROUPS_H

#include "base/intern.h"
#include "table/table.h"

struct groups {
    size_t count;
    struct buffer columns; /* their places, as ints */
    struct intern_table names;
    struct buffer name, states;
};

/* With no columns there is one group. */
bool groups_add_column(struct groups *groups, int column);

/* The group of the table's current row. A new one gets a zeroed state of `state_size` bytes, which
 * is at `number` in the array `states`. */
bool groups_find(struct groups *groups, const struct table *table, size_t state_size,
                 size_t *number);
void groups_free(struct groups *groups);

#endif
