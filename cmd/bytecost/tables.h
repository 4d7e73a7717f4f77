/* The tables of --tables, which are for scripts. */
#ifndef BYTECOST_TABLES_H
#define BYTECOST_TABLES_H

#include "operand.h"

/* Complains of what fails. */
void tables_write(const char *folder, struct operand *const *operands, size_t count);

#endif
