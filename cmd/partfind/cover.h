/* Stretches that cover an input: the pieces that are found, and the classes of what is left. */
#ifndef PARTFIND_COVER_H
#define PARTFIND_COVER_H

#include "search/search.h"
#include "stats/classes.h"

struct stretch {
    uint64_t offset, bytes, zeros; /* the last are bytes too */
    const struct value_type *type; /* NULL if no tensor explains it */
    size_t tensor;                 /* the first of those that are equal */
    enum content content;          /* if there is none */
};

typedef void stretch_use(void *context, const struct stretch *stretch);

/* Calls `use` for each stretch in order. Neighbours differ in their tensor, type or class. */
bool cover_input(const struct search *search, const struct stored *input, stretch_use *use,
                 void *context);

#endif
