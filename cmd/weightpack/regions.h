/* A file as stretches of one type each, from its listing. */
#ifndef WEIGHTPACK_REGIONS_H
#define WEIGHTPACK_REGIONS_H

#include "base/intern.h"
#include "io/source.h"

#define NOWHERE UINT64_MAX

struct region {
    uint64_t offset, size;
    uint64_t row; /* its values, or 0 */
    uint64_t old; /* where the base has the same part, or NOWHERE */
    size_t name;  /* in `names`, or SIZE_MAX */
    uint8_t type;
};

/* They cover the file, in order. Starts zeroed. */
struct regions {
    struct source *source;
    struct buffer items;
    size_t count;
    struct intern_table names;
};

/* What is damaged or unknown is one region without a type. */
bool regions_find(struct regions *regions, struct source *source);

/* Sets `old` for each region that the base has with the same name, type and size. */
bool regions_match(struct regions *regions, const struct regions *base);
void regions_free(struct regions *regions);

static inline struct region *region_at(const struct regions *regions, size_t number)
{
    return (struct region *)regions->items.data + number;
}

static inline const char *region_name(const struct regions *regions, const struct region *region)
{
    return region->name == SIZE_MAX ? NULL
                                    : (const char *)interned(&regions->names, region->name).bytes;
}

#endif
