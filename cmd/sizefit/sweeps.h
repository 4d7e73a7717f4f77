/* A table's rows as the points of one sweep for each group. */
#ifndef SIZEFIT_SWEEPS_H
#define SIZEFIT_SWEEPS_H

#include "fit.h"
#include "table/groups.h"

struct sweeps {
    /* Set by the caller; the rest starts zeroed. `x` and `size` default to the first columns that
     * have no other use. */
    char *x, *size, *payload;
    struct strings group;

    struct strings needed;
    struct groups groups; /* each a buffer of points */
};

bool sweeps_list_needed(struct sweeps *sweeps);

/* A table_use, whose context is the sweeps. */
bool sweeps_read(void *context, struct table *table, bool first);

static inline struct buffer *sweeps_points(const struct sweeps *sweeps, size_t group)
{
    return (struct buffer *)sweeps->groups.states.data + group;
}

void sweeps_free(struct sweeps *sweeps);

#endif
