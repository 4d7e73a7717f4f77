#ifndef WEIGHTPACK_SUMMARY_H
#define WEIGHTPACK_SUMMARY_H

#include "io/reader.h"

/* Prints the rows of -s. */
bool wpk_print_parts(struct reader *reader);

#endif
