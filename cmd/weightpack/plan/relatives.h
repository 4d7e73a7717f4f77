/* Choosing what to code a region against: a region of the base, or an earlier one. */
#ifndef WEIGHTPACK_RELATIVES_H
#define WEIGHTPACK_RELATIVES_H

#include "plan.h"
#include "trial.h"

struct relation {
    struct reference from; /* for the region's first value */
    uint64_t shared;       /* the region's first so many bytes have a relative; may be 0 */
    bool is_mostly_same;
    float plain_share, share; /* about what is left of its bytes: alone, and as it will be coded */
};

/* Files the regions of the base that the plan does not leave out. */
struct relatives *relatives_create(const struct plan *plan);
void relatives_free(struct relatives *relatives);

/* Call for each region in turn. It is filed as a possible relative of later ones, and unless
 * `relation` is NULL its own is chosen first. */
bool relatives_next(struct relatives *relatives, struct relation *relation);

#endif
