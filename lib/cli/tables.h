/* The operands as one table. */
#ifndef CLI_TABLES_H
#define CLI_TABLES_H

#include "table/table.h"

/* Takes the rows of an open table. */
typedef bool table_use(void *context, struct table *table, bool first);

/* Calls `use` on each operand, and complains of what fails. A file that cannot be opened is left
 * out, but half of a table would give false results. Returns whether there are results to print. */
bool tables_read(struct table *table, const struct strings *needed, table_use *use, void *context);

#endif
