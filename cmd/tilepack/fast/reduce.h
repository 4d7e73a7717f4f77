/* Taking out of a band what the coders would pay for at each pixel: red and blue that equal green,
 * alpha that is the same everywhere, and gaps between the values in use. */
#ifndef TILEPACK_FAST_REDUCE_H
#define TILEPACK_FAST_REDUCE_H

#include "band.h"
#include "mix/value_map.h"

/* Zeroed means that nothing is taken out. */
struct reduction {
    bool grey, drops_alpha;
    uint32_t alpha;
    uint32_t maxval;       /* if the band's own is lower than the image's; or 0 */
    struct value_map *map; /* if the values are replaced by their ranks */
};

/* This and reduction_code may leave a map, for the caller to free. */
bool reduction_find(struct reduction *reduction, const struct band *band);

/* Codes it in the direction of `ans`, and turns the band's shape into the reduced one. */
bool reduction_code(struct reduction *reduction, struct ans *ans, struct shape *shape);

bool reduction_apply(const struct reduction *reduction, const struct band *whole,
                     const struct band *reduced);

/* The two bands may start at the same byte. Fails on a sample over its maxval. */
bool reduction_undo(const struct reduction *reduction, const struct band *whole,
                    const struct band *reduced);

#endif
