/* Which of the zeros beside a tensor's pieces are its own. */
#ifndef PARTFIND_SEARCH_PADDING_H
#define PARTFIND_SEARCH_PADDING_H

#include "finding.h"

/* Widens the pieces by those, and counts the zero bytes of each. */
bool padding_add(struct claim *pieces, size_t count, const struct stored *input);

/* Counts the zero bytes in a row at the start of a stretch, or else at its end. */
bool zeros_at_edge(const struct stored *input, uint64_t offset, uint64_t end, bool at_start,
                   uint64_t *zeros);

uint64_t zeros_among(struct span bytes);

#endif
