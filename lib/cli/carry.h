/* The cells that a range carries into an output row. A figure among them stays true, or becomes NA.
 */
#ifndef CLI_CARRY_H
#define CLI_CARRY_H

#include "cli/input.h"

/* Opens the inputs and writes the header, for the columns that have been declared. */
bool carry_start_rows(void);

/* Begins a row about `bytes` of the input, from `offset` on. If they are not all in one stretch,
 * that is UNBOUNDED. */
void carry_begin_row(const struct input *input, uint64_t offset, uint64_t bytes);

/* Call in place of carry_start_rows, if the inputs are open already. */
bool carry_write_header(void);

#endif
