#include "regions.h"

#include <stdio.h>

#include "base/dtype.h"
#include "parts/leaves.h"
#include "wpk/format.h"

/* Smaller leaves are not worth a command and a name, and join their neighbours. */
enum { LEAST_TYPED = 256, LEAST_UNTYPED = 64 << 10 };

struct finder {
    struct regions *regions;
    uint64_t covered;
    bool failed;
};

static bool add_region(struct finder *finder, struct region region)
{
    finder->covered = region.offset + region.size;
    finder->regions->count++;
    finder->failed |= !buffer_append(&finder->regions->items, &region, sizeof region);
    return !finder->failed;
}

static bool add_nameless(struct finder *finder, uint64_t end)
{
    return finder->covered == end ||
           add_region(finder, (struct region){finder->covered, end - finder->covered, 0, NOWHERE,
                                              SIZE_MAX, UNTYPED});
}

static bool add_leaf(void *context, const struct leaf *leaf)
{
    struct finder *finder = context;
    uint8_t type = strcmp(leaf->method, "store") == 0 ? number_type_of(leaf->dtype) : UNTYPED;
    struct region region = {leaf->offset, leaf->bytes, .old = NOWHERE, .type = type};
    char name[PART_NAME_LIMIT + 1];

    if (type != UNTYPED)
        region.size -= region.size % number_types[type].size;
    if (region.offset < finder->covered ||
        region.size < (type == UNTYPED ? LEAST_UNTYPED : LEAST_TYPED))
        return true;
    if (type != UNTYPED && shape_values(leaf->shape) == region.size / number_types[type].size &&
        shape_row(leaf->shape) != UINT64_MAX)
        region.row = shape_row(leaf->shape);
    snprintf(name, sizeof name, "%s",
             leaf->name + MAX(strlen(leaf->name), PART_NAME_LIMIT) - PART_NAME_LIMIT);
    finder->failed = !intern(&finder->regions->names, name, strlen(name) + 1, &region.name);
    return !finder->failed && add_nameless(finder, region.offset) && add_region(finder, region);
}

static void note_fault(void *context, const char *address, bool is_fault)
{
    (void)address;
    ((struct finder *)context)->failed |= is_fault && strstr(error_cause(), NO_MEMORY);
}

bool regions_find(struct regions *regions, struct source *source)
{
    struct finder finder = {.regions = regions};
    struct walk walk = {add_leaf, note_fault, &finder, .levels = -1, .stored_only = true};

    regions->source = source;
    leaves_walk(&walk, source, NULL, 0);
    return finder.failed ? fail(NO_MEMORY) : add_nameless(&finder, source->size);
}

struct index {
    struct intern_table keys;
    struct buffer offsets, key;
};

/* A fine-tune may put a word before every name, or take one away. */
static bool make_key(struct index *index, const struct regions *regions,
                     const struct region *region, bool shortened)
{
    const char *own = region_name(regions, region), *name = own ? own : "";
    uint64_t facts[] = {region->size, region->type};

    name += shortened && strchr(name, '.') ? strcspn(name, ".") + 1 : 0;
    index->key.size = 0;
    return buffer_append(&index->key, facts, sizeof facts) &&
           buffer_append(&index->key, name, strlen(name));
}

bool regions_match(struct regions *regions, const struct regions *base)
{
    struct index index = {0};
    bool good = true;

    for (size_t i = 0, number; good && i < 2 * base->count; i++) {
        const struct region *region = region_at(base, i < base->count ? i : i - base->count);
        size_t known = index.keys.count;

        good = make_key(&index, base, region, i >= base->count) &&
               intern(&index.keys, index.key.data, index.key.size, &number) &&
               (number < known ||
                buffer_append(&index.offsets, &region->offset, sizeof region->offset));
    }
    for (size_t i = 0; good && i < 2 * regions->count; i++) {
        struct region *region = region_at(regions, i < regions->count ? i : i - regions->count);
        size_t number = (good = make_key(&index, regions, region, i >= regions->count))
                            ? intern_lookup(&index.keys, index.key.data, index.key.size)
                            : SIZE_MAX;

        if (number != SIZE_MAX && region->old == NOWHERE)
            region->old = ((uint64_t *)index.offsets.data)[number];
    }
    intern_free(&index.keys);
    buffer_free(&index.offsets);
    buffer_free(&index.key);
    return good;
}

void regions_free(struct regions *regions)
{
    buffer_free(&regions->items);
    intern_free(&regions->names);
}
