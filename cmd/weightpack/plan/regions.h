/* A file or a folder as stretches of one type each, from its listing. */
#ifndef WEIGHTPACK_REGIONS_H
#define WEIGHTPACK_REGIONS_H

#include "base/intern.h"
#include "wpk/files.h"
#include "wpk/types.h"

struct region {
    uint64_t offset, size;
    uint64_t row;        /* its values, or 0 */
    size_t within, name; /* in `names`; either may be the empty string */
    uint8_t type;
    bool is_contents; /* and not the headers or padding of a folder's tar */
};

/* They cover the source, in order. Starts zeroed. */
struct regions {
    struct source *source;
    const struct buffer *files; /* struct listed_file, which lie in the source */
    struct buffer items;
    size_t count;
    struct intern_table names;
};

/* What is damaged or unknown is one region without a type. `top` is the name of the folder, to go
 * before those of its files, or NULL. */
bool regions_list(struct regions *regions, struct source *source, const struct buffer *files,
                  const char *top);
void regions_free(struct regions *regions);

static inline const struct region *region_at(const struct regions *regions, size_t number)
{
    return (const struct region *)regions->items.data + number;
}

/* The number of the one that has this byte. */
static inline size_t region_find(const struct regions *regions, uint64_t offset)
{
    return count_up_to(offset, regions->items.data, regions->count, sizeof(struct region)) - 1;
}

static inline const char *region_text(const struct regions *regions, size_t name)
{
    return (const char *)interned(&regions->names, name).bytes;
}

/* The bytes of one value, or of one block of values. */
static inline size_t region_unit(const struct region *region)
{
    return region->type == UNTYPED ? 1 : number_types[region->type].size;
}

static inline uint64_t region_count(const struct region *region)
{
    return region->size / region_unit(region);
}

#endif
