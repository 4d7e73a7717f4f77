/* Writing the table on standard output, from one thread at a time.
 *
 * A row is the name, the labels, the cells carried from an input table, and then the tool's own
 * cells, in the order of rows_declare. */
#ifndef CLI_ROW_H
#define CLI_ROW_H

#include "base/buffer.h"
#include "base/number.h"

/* Adds the tool's own columns, given with spaces between. A label of the same name as one of them
 * is wrong usage. */
void rows_declare(const char *columns);

void rows_declare_one(const char *column);
bool rows_have_own(const char *column);

/* Does not carry this column of the input. */
void rows_drop(char *column);

enum rows_layout {
    ROWS_NAMED,  /* `name` comes first */
    ROWS_PASSED, /* `name` stays where the carried columns have it, and is added only for -n */
};

/* Writes the header. `carried` names the input table's columns, if there is one; those that the
 * tool writes itself are dropped. */
bool rows_start(enum rows_layout layout, const struct strings *carried);

/* -n overrides `name`. Under ROWS_PASSED it is NULL, and the carried name stands. */
void row_begin(const char *name, char *const *carried);

/* An empty text and a NAN are written as NA. */
void row_text(const char *text);
void row_missing(int cells);
void row_count(uint64_t count);
void row_bits(double bits);         /* 4 decimals */
void row_fraction(double value);    /* 2 decimals */
void row_significant(double value); /* 6 digits */
void row_percent(uint64_t part, uint64_t whole);
void row_number(struct number number);
void row_end(void);

#endif
