/* From the rows of a table to the tensors that they name. */
#ifndef PARTCAT_ROWS_H
#define PARTCAT_ROWS_H

#include "model.h"

/* Fails if the table has no tensor. */
bool rows_read(struct model *model, const char *path);

#endif
