/* Searching one input: from its seeds to the pieces that each tensor has. */
#ifndef PARTFIND_SEARCH_SEARCH_H
#define PARTFIND_SEARCH_SEARCH_H

#include "finding.h"

/* Starts zeroed. */
struct search {
    struct buffer seeds, findings;
    struct buffer pieces; /* claims that do not overlap, in order */
};

/* Needs search_free, whether it succeeds or not. */
bool search_input(struct search *search, const struct model *model, const struct index *index,
                  const struct stored *input, int threads);
void search_free(struct search *search);

#endif
