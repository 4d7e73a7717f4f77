/* From the pieces that are found to stretches that cover an input: a tensor gets the zeros that pad
 * it, and what is left gets the name of its class. */
#ifndef PARTFIND_COVER_H
#define PARTFIND_COVER_H

#include "search.h"
#include "stats/classes.h"

struct stretch {
    uint64_t offset, bytes, zeros; /* the last are bytes too */
    const struct value_type *type; /* NULL if no tensor explains it */
    size_t tensor;                 /* the first of those that are equal */
    enum content content;          /* if there is none */
};

/* Calls `use` for each stretch in order. Neighbours differ in their tensor, type or class. */
bool cover_input(struct search *search, const struct stored *input,
                 void (*use)(void *context, const struct stretch *stretch), void *context);

#endif
