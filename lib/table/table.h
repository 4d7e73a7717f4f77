/* Reading a table, row by row. bytecost(7) lists the forms that are accepted. */
#ifndef TABLE_TABLE_H
#define TABLE_TABLE_H

#include "base/intern.h"
#include "base/number.h"
#include "io/lines.h"
#include "table/cells.h"

struct table {
    struct strings columns; /* their names */
    struct strings row;     /* one cell per column, valid until the next row is read */
    uint64_t line;          /* of that row */
    bool strict; /* TSV with its header on the first line, in which every line that fits is a row */
    bool failed;

    const struct strings *needed;
    struct intern_table names; /* of the columns, in lower case */
    struct buffer name_places; /* the column of each, as ints */
    struct lines lines;
    struct buffer ahead; /* lines read while looking for the header */
    size_t ahead_used;
    uint64_t lines_used;
    enum dialect dialect;
    bool numbered; /* some column has a number for its name */
    struct buffer record, scratch;
    struct strings cells; /* in the order of the latest header */
    size_t *places;       /* of each column in `cells` */
};

/* Finds the header: the line that names the `needed` columns, which must outlive the table.
 * Start with a zeroed table, and call table_close in any case. Opening a table again goes on with
 * another file, which must have the same columns in any order. */
bool table_open(struct table *table, const char *path, const struct strings *needed);

/* Opens a zeroed table, and takes over the source, which may be NULL after a failure. */
bool table_open_source(struct table *table, struct source *source, const struct strings *needed);
void table_close(struct table *table);

/* Returns false after the last row and on an error; `failed` tells which. */
bool table_next(struct table *table);

static inline const char *table_path(const struct table *table)
{
    return table->lines.reader.source->path;
}

/* The place of a column, or -1. */
int table_column(const struct table *table, const char *name);

/* A cell of the current row. The cause of a failure names the line and the column. */
bool table_number(const struct table *table, int column, struct number *number);
bool table_size(const struct table *table, int column, uint64_t *size);

/* Fails for a cell such as 4.096 in a column that counts bytes or values. */
bool table_check_count(const struct table *table, int column, struct number number);

#endif
