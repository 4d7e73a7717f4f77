/* Cutting a line of a table into cells. */
#ifndef TABLE_CELLS_H
#define TABLE_CELLS_H

#include "base/buffer.h"

enum { COLUMN_LIMIT = 4096 };

enum dialect {
    DIALECT_TABS,        /* backslash escapes; a quote is an ordinary character */
    DIALECT_QUOTED_TABS, /* this and the next two have CSV quoting */
    DIALECT_SEMICOLONS,
    DIALECT_COMMAS,
    DIALECT_SPACES, /* aligned columns */
    DIALECT_GAPS,   /* aligned columns at least two spaces apart, so that a cell may hold one */
    DIALECTS
};

/* Replaces the cells with those of `line`, which is rewritten to hold them. */
bool cells_split(struct strings *cells, char *line, enum dialect dialect);

/* Whether the line ends inside quotes, so that its last cell goes on in the next. `inside` says
 * whether it began inside them. */
bool cells_unfinished(const char *line, enum dialect dialect, bool inside);

/* Drops the spaces around a cell, in place. */
char *cells_trim(char *cell);

#endif
