/* One column's cells as a matrix, by two others. */
#ifndef TABFMT_PIVOT_H
#define TABFMT_PIVOT_H

#include "base/intern.h"
#include "cli/layout.h"

/* Starts zeroed. Rows and columns come in order of first appearance. */
struct pivot {
    struct intern_table rows, columns, places, texts;
    struct buffer cells; /* the text at each of the places */
};

/* Fails if the place has a cell already. */
bool pivot_add(struct pivot *pivot, const char *row, const char *column, const char *cell);

/* `corner` heads the names of the rows. */
bool pivot_write(const struct pivot *pivot, struct layout *layout, const char *corner,
                 struct units units, bool mark_least);
void pivot_free(struct pivot *pivot);

#endif
