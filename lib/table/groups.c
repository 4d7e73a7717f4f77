#include "table/groups.h"

bool groups_add_column(struct groups *groups, int column)
{
    return buffer_append(&groups->columns, &column, sizeof column);
}

bool groups_find(struct groups *groups, const struct table *table, size_t state_size,
                 size_t *number)
{
    const int *columns = groups->columns.data;

    groups->name.size = 0;
    for (size_t i = 0; i < groups->columns.size / sizeof *columns; i++) {
        const char *cell = table->row.items[columns[i]];

        if (!buffer_append(&groups->name, cell, strlen(cell) + 1))
            return false;
    }
    if (!intern(&groups->names, groups->name.data, groups->name.size, number))
        return false;
    if (*number < groups->count)
        return true;
    void *state = buffer_extend(&groups->states, state_size);
    if (!state)
        return false;
    memset(state, 0, state_size);
    groups->count++;
    return true;
}

void groups_free(struct groups *groups)
{
    buffer_free(&groups->columns);
    intern_free(&groups->names);
    buffer_free(&groups->name);
    buffer_free(&groups->states);
}
