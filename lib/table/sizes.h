/* The columns that it makes sense to add up. */
#ifndef TABLE_SIZES_H
#define TABLE_SIZES_H

#include <stddef.h>

static char *const size_columns[] = {"bytes",     "unpacked", "packed", "stored", "values",
                                     "duplicate", "enc_ms",   "dec_ms", "dense",  NULL};

#endif
