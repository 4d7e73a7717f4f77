/* Who gets the bytes that several tensors claim. */
#ifndef PARTFIND_OVERLAPS_H
#define PARTFIND_OVERLAPS_H

#include "extend.h"

/* Takes the findings' claims from them, and appends the winning stretches to `pieces`, in order. */
bool overlaps_settle(struct finding *findings, size_t count, struct buffer *pieces);

#endif
