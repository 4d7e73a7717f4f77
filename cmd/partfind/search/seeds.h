/* Seeds: the places where a file has keys of the index. */
#ifndef PARTFIND_SEARCH_SEEDS_H
#define PARTFIND_SEARCH_SEEDS_H

#include "partfind/index.h"

struct seed {
    uint64_t offset; /* from the start of the input */
    struct form form;
    uint32_t hits; /* it also stands for those of its form that follow closely */
};

/* Appends them in the order of their tensor, type, constant and offset. */
bool seeds_find(const struct index *index, const struct stored *input, int threads,
                struct buffer *seeds);

/* Whether the two differ in nothing but their layouts. */
static inline bool forms_have_same_values(struct form a, struct form b)
{
    return a.tensor == b.tensor && a.type == b.type && a.constant == b.constant;
}

#endif
