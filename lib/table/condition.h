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
    bool text_seen; /* some cell has had this very text */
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

/* A cell that has a condition's very text equals it. One that is the same number in another
 * spelling does so only if no cell has that text, which may not be known until the last row. This
 * notes the current row's cells, and returns whether it has to wait for that. */
bool conditions_note(struct conditions *conditions, const struct table *table);

/* Whether the current row meets them all. Fails where a cell has to be a number and is not. */
bool conditions_test(const struct conditions *conditions, const struct table *table, bool *met);

#endif
