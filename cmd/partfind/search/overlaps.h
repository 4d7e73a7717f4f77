/* Who gets the bytes that several tensors claim. */
#ifndef PARTFIND_SEARCH_OVERLAPS_H
#define PARTFIND_SEARCH_OVERLAPS_H

#include "finding.h"

/* Fills `pieces` with the stretches that win, as claims in order. */
bool overlaps_settle(struct finding *findings, size_t count, struct buffer *pieces);

#endif
