/* What a sweep of sizes says of a container's floor, page and marginal cost. */
#ifndef SIZEFIT_FIT_H
#define SIZEFIT_FIT_H

#include <stddef.h>

#include "base/number.h"

struct point {
    struct number x, size;
    struct number overhead; /* the size less its payload; missing if that is */
    char **cells;
    size_t order;
};

/* What cannot be said is missing, NAN, 0 for the page, or NULL. */
struct fit {
    uint64_t points, steps, page;
    struct number floor;
    double slope, slope_lo, slope_hi, spread;
    const char *trend;
};

/* Sorts by x and then by size, with the points that lack either last. Returns how many do not. */
size_t fit_sort(struct point *points, size_t count);

/* Takes those sorted and complete points. */
bool fit_points(const struct point *points, size_t count, struct fit *fit);

#endif
