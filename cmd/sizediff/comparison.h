/* The parts of two tables, matched by name. */
#ifndef SIZEDIFF_COMPARISON_H
#define SIZEDIFF_COMPARISON_H

#include "table/table.h"

enum { OLD, NEW, SIDES };

/* The rows of one name in one table. */
struct version {
    uint64_t rows, size;
    uint64_t hash; /* of their hashes, in any order */
    bool lacks_hash;
    size_t dtype, shape; /* in `words`; SIZE_MAX if there is none, or the rows differ */
};

struct compared {
    struct version sides[SIDES];
    size_t old_name; /* if it was renamed */
    bool renamed, gave_name;
};

/* Starts zeroed, but for the first two. */
struct comparison {
    struct strings group;
    const char *key;
    struct intern_table names, words;
    struct buffer parts;
    struct version totals[SIDES];
};

bool comparison_read(struct comparison *comparison, struct table *table, int side);

/* Joins each part that is new to one that is gone and had the same hash. */
bool comparison_find_renames(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

static inline struct compared *comparison_part(const struct comparison *comparison, size_t number)
{
    return (struct compared *)comparison->parts.data + number;
}

static inline const char *comparison_name(const struct comparison *comparison, size_t number)
{
    return (const char *)interned(&comparison->names, number).bytes;
}

#endif
