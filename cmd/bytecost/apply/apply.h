/* --apply: taking one lever. */
#ifndef BYTECOST_APPLY_H
#define BYTECOST_APPLY_H

#include "bytecost/levers/levers.h"

/* Takes the one lever of a kind whose detail starts so, or complains. `output` may be NULL. */
void apply(const struct operand *operand, const char *kind, const char *detail, const char *output);

/* Fails if there is such a file or folder, or if it would lie in the operand. */
bool apply_may_write(const char *output, const char *operand);

/* folder.c: takes the steps into a new folder. Complains, and returns false if that fails. */
bool folder_write(const struct operand *operand, const struct steps *steps, const char *folder);

/* staging.c: makes a private folder in `parent`, which is removed with all that it holds when this
 * process ends, in whatever way. NULL on failure. */
const char *staging_create(const char *parent);

#endif
