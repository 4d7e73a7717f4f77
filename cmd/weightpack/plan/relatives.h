/* Choosing what to code a region against: a region of the base, or an earlier one. */
#ifndef WEIGHTPACK_RELATIVES_H
#define WEIGHTPACK_RELATIVES_H

#include "trial.h"

struct relation {
    struct reference from; /* for the region's first value */
    uint64_t shared;       /* the region's first so many bytes have a relative; may be 0 */
    bool is_mostly_same;
    float plain_share, share; /* about what is left of its bytes: alone, and as it will be coded */
};

/* How many references deep a range of the original lies. */
typedef int depth_finder(const void *context, uint64_t offset, uint64_t size);

/* Files the regions of the base. */
struct relatives *relatives_create(const struct regions *regions, const struct regions *base,
                                   depth_finder *depth_of, const void *context);
void relatives_free(struct relatives *relatives);

/* Call for each region in turn. It is filed as a possible relative of later ones, and unless
 * `relation` is NULL its own is chosen first. */
bool relatives_next(struct relatives *relatives, struct relation *relation);

#endif
