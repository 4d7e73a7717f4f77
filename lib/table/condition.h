/* Tests on a table's row, written COLUMN<VALUE. */
#ifndef TABLE_CONDITION_H
#define TABLE_CONDITION_H

#include "table/table.h"

enum { MOST_CONDITIONS = 32 };

struct condition {
    char *name;
    const char *text;
    struct number number;      /* missing if the text is not one */
    bool less, equal, greater; /* the outcomes that satisfy it */
    int column;
};

struct conditions {
    struct condition items[MOST_CONDITIONS];
    size_t count;
};

/* Rewrites `text` and keeps pointers into it. */
bool conditions_add(struct conditions *conditions, char *text);
bool conditions_add_equal(struct conditions *conditions, char *name, const char *value);

/* Adds the names of the columns that they test. */
bool conditions_columns(const struct conditions *conditions, struct strings *columns);

/* Finds the columns. Returns false if the table lacks one. */
bool conditions_bind(struct conditions *conditions, const struct table *table);

/* Whether the current row meets them all. Fails where a cell has to be a number and is not. */
bool conditions_test(const struct conditions *conditions, const struct table *table, bool *met);

#endif
