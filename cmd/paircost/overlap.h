/* What two inputs share, by comparing their chunks. */
#ifndef PAIRCOST_OVERLAP_H
#define PAIRCOST_OVERLAP_H

#include "io/reader.h"

/* Counts the bytes of the second that lie in a chunk which the first has too. The readers have no
 * blocks yet. */
bool overlap_count(struct reader *first, struct reader *second, uint64_t *shared);

#endif
