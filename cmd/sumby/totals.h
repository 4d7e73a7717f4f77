/* The figures of each group of a table's rows. */
#ifndef SUMBY_TOTALS_H
#define SUMBY_TOTALS_H

#include "figure.h"
#include "rewrite.h"
#include "table/groups.h"

struct measured {
    const char *column; /* NULL counts the rows */
    enum figure_kind kind;
    int place;
};

/* The caller sets the fields from `group` to `rewrite`. */
struct totals {
    struct strings group, sums, geomeans, maxima;
    char *key;
    struct rewrite rewrite;

    struct buffer
        measured; /* the rows, the sums, the geometric means, the maxima, and perhaps bytes */
    size_t figures;
    int key_figure, packed, unpacked, bytes; /* places among those, or -1 */
    struct groups groups;                    /* the state of each is its figures */
};

/* A table_use. */
bool totals_read(void *totals, struct table *table, bool first);

/* Prints the largest `top` groups, or all if that is 0. */
bool totals_print(struct totals *totals, size_t top);
void totals_free(struct totals *totals);

static inline const struct measured *totals_measured(const struct totals *totals, size_t figure)
{
    return (struct measured *)totals->measured.data + figure;
}

static inline struct figure *totals_of(const struct totals *totals, size_t group)
{
    return (struct figure *)totals->groups.states.data + group * totals->figures;
}

#endif
