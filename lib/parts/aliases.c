/* Tensors that share bytes become one row. If one of them is all those bytes, the row is that one,
 * and the others are its aliases. If not, as with column slices, the row names them all. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "parts/layout.h"

enum { COUNTING_STEPS = 1 << 26 }; /* for all the overlaps of a listing: about 0.2 s */

struct extent {
    uint64_t offset, end;
    uint32_t order, number; /* of the part */
};

/* Tensors of which each overlaps one before it. */
struct overlap {
    struct listing *listing;
    const struct extent *first, *last; /* the latter is past the end */
    uint64_t end;
    uint64_t *steps;
    struct intern_table seen; /* names */
    struct buffer names, strides, aliases;
};

static int by_extent(const void *first, const void *second)
{
    const struct extent *a = first, *b = second;

    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static struct part *part_of(const struct overlap *overlap, const struct extent *extent)
{
    return listing_part(overlap->listing, extent->number);
}

/* The list stays a string. */
static void add_word(struct overlap *overlap, struct buffer *list, const char *word)
{
    if (list->size)
        ((char *)list->data)[list->size - 1] = ',';
    container_check(&overlap->listing->container, buffer_append(list, word, strlen(word) + 1));
}

/* Returns false for a name that the row has already: subgraphs and methods repeat them. */
static bool add_name(struct overlap *overlap, struct buffer *list, const char *name)
{
    size_t known = overlap->seen.count, number;
    bool added = container_check(&overlap->listing->container,
                                 intern(&overlap->seen, name, strlen(name), &number)) &&
                 number == known;

    if (added)
        add_word(overlap, list, name);
    return added;
}

static bool is_dense(const struct part *part)
{
    struct layout layout;

    if (part->strides)
        layout_parse(&layout, part->shape, part->strides);
    return !part->strides || layout_is_dense(&layout);
}

static const struct extent *find_whole(const struct overlap *overlap)
{
    for (const struct extent *extent = overlap->first;
         extent < overlap->last && extent->offset == overlap->first->offset &&
         extent->end == overlap->end;
         extent++)
        if (is_dense(part_of(overlap, extent)))
            return extent;
    return NULL;
}

static void add_aliases(struct overlap *overlap, const struct extent *whole)
{
    struct part row = *part_of(overlap, whole);

    add_name(overlap, &overlap->names, row.name);
    for (const struct extent *extent = overlap->first; extent < overlap->last; extent++) {
        add_name(overlap, &overlap->aliases, part_of(overlap, extent)->name);
        part_of(overlap, extent)->replaced = true;
    }
    row.aliases = overlap->aliases.data;
    parts_replace(overlap->listing, part_of(overlap, whole), row);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_view(const struct part *a, const struct part *b)
{
    return a->offset == b->offset && same_text(a->shape, b->shape) &&
           same_text(a->strides, b->strides) && same_text(a->dtype, b->dtype);
}

/* The type that they all have, if its values are whole bytes; or else NULL. */
static const char *common_dtype(const struct overlap *overlap)
{
    const char *dtype = part_of(overlap, overlap->first)->dtype;

    for (const struct extent *extent = overlap->first; extent < overlap->last; extent++)
        if (strcmp(part_of(overlap, extent)->dtype, dtype) != 0)
            return NULL;
    return dtype_bits(dtype) >= 8 ? dtype : NULL;
}

static void add_joined(struct overlap *overlap)
{
    const struct part *first = part_of(overlap, overlap->first);
    const char *dtype = common_dtype(overlap);
    uint64_t width = dtype ? dtype_bits(dtype) / 8 : 1, bytes = overlap->end - first->offset;
    struct usage usage = {.span = bytes / width, .steps = overlap->steps};
    size_t views = 0;
    bool strided = false;
    char count[24];

    for (const struct extent *extent = overlap->first; extent < overlap->last; extent++) {
        struct part *part = part_of(overlap, extent);
        bool repeated = extent > overlap->first && same_view(part, part_of(overlap, extent - 1));
        bool named = !repeated && (!views || overlap->names.size + strlen(part->name) < NAME_LIMIT);
        struct layout layout;

        layout_parse(&layout, part->shape, part->strides);
        if (add_name(overlap, named ? &overlap->names : &overlap->aliases, part->name) && named)
            add_word(overlap, &overlap->strides, dimensions_text(&layout.strides));
        if (dtype && !repeated)
            container_check(&overlap->listing->container,
                            usage_add(&usage, &layout, (part->offset - first->offset) / width,
                                      overlap->last == overlap->first + 1));
        views += !repeated;
        strided |= part->strides != NULL;
        part->replaced = true;
    }
    uint64_t used = usage_finish(&usage);
    bool keeps_shape = dtype && views == 1 && used == shape_values(first->shape);
    snprintf(count, sizeof count, "%" PRIu64, dtype ? used : bytes);

    /* One view that only repeats values, as after expand(), is the values of its span in order. */
    strided &= dtype && (views > 1 || keeps_shape || used < usage.span);
    if (!overlap->listing->container.failed)
        parts_add(overlap->listing, (struct part){.name = overlap->names.data,
                                                  .dtype = dtype ? dtype : "u8",
                                                  .shape = keeps_shape ? first->shape : count,
                                                  .strides = strided ? overlap->strides.data : NULL,
                                                  .aliases = overlap->aliases.data,
                                                  .offset = first->offset,
                                                  .bytes = bytes,
                                                  .key_start = first->key_start,
                                                  .joined = true});
}

static void join(struct overlap *overlap)
{
    const struct extent *whole = find_whole(overlap);

    if (!whole)
        add_joined(overlap);
    else if (overlap->last - overlap->first > 1)
        add_aliases(overlap, whole);
    intern_free(&overlap->seen);
    buffer_free(&overlap->names);
    buffer_free(&overlap->strides);
    buffer_free(&overlap->aliases);
}

bool listing_join_aliases(struct listing *listing)
{
    struct buffer found = {0};
    uint64_t steps = COUNTING_STEPS;

    for (uint32_t i = 0; i < listing->count; i++) {
        const struct part *part = listing_part(listing, i);
        struct extent extent = {part->offset, part->offset + part->bytes, part->order, i};

        if (part_is_tensor(part) && part->bytes && part_is_stored(part))
            container_check(&listing->container, buffer_append(&found, &extent, sizeof extent));
    }
    struct extent *extents = found.data;
    size_t count = found.size / sizeof *extents;
    if (count > 1)
        qsort(extents, count, sizeof *extents, by_extent);
    for (size_t i = 0; i < count && !listing->container.failed;) {
        struct overlap overlap = {
            .listing = listing, .first = &extents[i], .end = extents[i].end, .steps = &steps};

        while (++i < count && extents[i].offset < overlap.end)
            overlap.end = MAX(overlap.end, extents[i].end);
        overlap.last = extents + i;
        join(&overlap);
    }
    buffer_free(&found);
    return !listing->container.failed;
}
