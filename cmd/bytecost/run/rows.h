/* A whole table in memory. Cells are found by the name of their column. */
#ifndef BYTECOST_ROWS_H
#define BYTECOST_ROWS_H

#include <stdio.h>

#include "bytecost/run/memory.h"
#include "io/source.h"

struct rows {
    struct strings columns;
    size_t count;
    struct buffer cells; /* for each row, a pointer to its cells */
    const char *command; /* a pipeline that prints this table, or NULL */
};

/* Columns are given with spaces between. */
struct rows *rows_create(const char *columns);

/* No rows yet, and the columns of `from` followed by `more`. */
struct rows *rows_like(const struct rows *from, const char *more);

/* Takes over the source. NULL if it is not a table. */
struct rows *rows_read(struct source *source);

/* Adds a row of these cells, which it borrows. NULL is NA. */
#define rows_add(rows, ...) rows_add_cells(rows, (const char *[]){__VA_ARGS__})
void rows_add_cells(struct rows *rows, const char *const *cells);

/* Adds a row with the cells of another table's, as far as that has the columns. */
void rows_copy(struct rows *to, const struct rows *from, size_t row);

/* Changes a cell of the last row, if there is such a column. */
void rows_set(struct rows *rows, const char *column, const char *text);

void rows_write(const struct rows *rows, FILE *stream);

char **rows_cells(const struct rows *rows, size_t row);

/* NULL for NA, and if there is no such row or column. */
const char *cell(const struct rows *rows, size_t row, const char *column);
bool cell_is(const struct rows *rows, size_t row, const char *column, const char *text);

/* For a column of names, in which NA is a name. */
const char *cell_name(const struct rows *rows, size_t row, const char *column);

/* 0 for a missing cell. */
double cell_number(const struct rows *rows, size_t row, const char *column);
uint64_t cell_size(const struct rows *rows, size_t row, const char *column);

/* The places of the rows, the least cell of that column first. Equal ones keep their order. */
size_t *rows_order(const struct rows *rows, const char *column, bool largest_first);

/* Finds the first row with a given cell in one column. A row that is not there is SIZE_MAX, for
 * which every cell is missing. */
const struct row_index *rows_index(const struct rows *rows, const char *column);
size_t row_find(const struct row_index *index, const char *text);

char *count_cell(uint64_t count);
char *percent_cell(double part, double whole);

#endif
