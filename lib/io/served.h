/* Sources whose bytes `partls --serve` finds. It is started for the first, and ends with this
 * process. */
#ifndef IO_SERVED_H
#define IO_SERVED_H

#include "io/source.h"

/* partls is looked for beside this program, and then in PATH. */
void served_set_program(const char *path);

struct source *served_open(const char *address);

/* Appends what partls knows of the tensors in the address. See parts/tensors.h. */
bool served_tensors(const char *address, struct buffer *answer);

/* Appends the table that partls -R prints. Its faults go straight to standard error. */
bool served_leaves(const char *address, struct buffer *table);

#endif
