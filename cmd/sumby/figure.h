/* One figure of a group: a sum, a geometric mean or a maximum of a column. */
#ifndef SUMBY_FIGURE_H
#define SUMBY_FIGURE_H

#include "base/number.h"

enum figure_kind { FIGURE_SUM, FIGURE_SUM_OF_KNOWN, FIGURE_GEOMEAN, FIGURE_MAX };

/* Starts zeroed. */
struct figure {
    struct number value; /* for a geometric mean, the sum of the logarithms */
    uint64_t known, missing;
};

struct figure figure_of_cell(enum figure_kind kind, struct number cell);

/* Fails if a sum overflows. */
bool figure_merge(enum figure_kind kind, struct figure *figure, const struct figure *other);
struct number figure_result(enum figure_kind kind, const struct figure *figure);

#endif
