/* The parts of two tables, matched by name. */
#ifndef SIZEDIFF_COMPARISON_H
#define SIZEDIFF_COMPARISON_H

#include "files.h"
#include "table/table.h"

/* The rows of one name in one table. */
struct version {
    uint64_t rows, size;
    uint64_t hash; /* of their hashes, in any order */
    uint64_t unpacked;
    bool lacks_hash, lacks_unpacked;
    size_t dtype, shape; /* in `words`; SIZE_MAX if there is none, or the rows differ */
};

struct compared {
    struct version sides[SIDES];
    size_t old_name; /* if `has_old_name` */
    bool has_old_name, gave_name;
    bool renamed; /* the two have the same hash */
};

/* Starts zeroed, but for `group`, `key` and `by_file`. */
struct comparison {
    struct strings group;
    const char *key;
    bool by_file;

    struct intern_table names, words;
    struct buffer parts;
    struct version totals[SIDES];

    /* With `by_file`, rows wait here until it is known which names lie in several files. */
    struct files files;
    struct intern_table own_names;
    struct buffer waiting, part_files;
};

bool comparison_read(struct comparison *comparison, struct table *table, int side);

/* Call once both tables are read. */
bool comparison_finish(struct comparison *comparison);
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
