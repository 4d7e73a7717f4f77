/* The simplest predictor: each byte minus the one a fixed distance back, or minus 0. */
#ifndef MEDPRED_DELTA_H
#define MEDPRED_DELTA_H

#include "io/reader.h"

enum { DELTA_LIMIT = 16 << 20 };

/* Writes the differences, or with `undo` the bytes that they came from. */
bool delta_write(struct reader *reader, size_t distance, bool undo, struct sink sink);

#endif
