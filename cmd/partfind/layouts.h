/* Which values of a tensor may be neighbours in a compiled file. However it is tiled or transposed,
 * a few adjacent values run along one axis, and the next few lie one step along another. */
#ifndef PARTFIND_LAYOUTS_H
#define PARTFIND_LAYOUTS_H

#include "keys.h"

enum {
    MOST_AXES = 8,
    MOST_LAYOUTS = MOST_AXES * (1 + 3 * (MOST_AXES - 1)), /* of one tensor */
    LONGEST_REACH = 8 << 20, /* in values; those that a key spans are held in memory */
};

struct axis {
    size_t length, stride; /* in values */
};

/* Those that are longer than 1, the innermost first. */
struct axes {
    struct axis items[MOST_AXES];
    size_t count;
};

/* From the cells of partls. `span` is the number of values from the first to the last. */
void axes_parse(struct axes *axes, const char *shape, const char *strides, uint64_t span);

/* `run` values along `inner`, and so on after each step along `outer`. */
struct layout {
    struct axis inner, outer;
    size_t run;
    size_t
        at[2 * LONGEST_KEY]; /* from the first value of a key to each, and to those of the next */
};

/* The greatest distance from the first value to any of the first `count`. */
size_t layout_reach(const struct layout *layout, size_t count);

/* Fills in up to MOST_LAYOUTS, and returns their number. */
size_t layouts_list(const struct axes *axes, size_t key_length, struct layout *layouts);

#endif
