/* The class of a window of any size. Each block of it is searched for padding by itself. */
#ifndef WINCLASS_WINDOW_H
#define WINCLASS_WINDOW_H

#include "stats/classes.h"

struct window_tally {
    struct verdict verdict; /* of its first padded block, or else of its first */
    uint64_t padded;        /* the bytes of its padded blocks */
    bool merged;
    struct float_tally lanes;
};

void window_count(struct window_tally *tally, struct span bytes);
void window_merge(struct window_tally *tally, const struct window_tally *next);

struct verdict window_class(const struct window_tally *tally);

#endif
