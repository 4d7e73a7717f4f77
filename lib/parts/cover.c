#include "parts/cover.h"

#include <stdlib.h>

struct cover {
    const struct listing *listing;
    bool (*visit)(void *context, struct stretch stretch);
    void *context;
    const struct filler *filler, *last_filler; /* those that may lie ahead */
    uint64_t covered;
};

static int compare_parts(const void *first, const void *second)
{
    const struct part *a = *(struct part *const *)first, *b = *(struct part *const *)second;

    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes - 1 > b->bytes - 1 ? -1 : 1; /* the empty ones, and then the longest */
    return a->order < b->order ? -1 : 1;
}

static int compare_fillers(const void *first, const void *second)
{
    const struct filler *a = first, *b = second;

    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static void sort_unless_sorted(void *items, size_t count, size_t size,
                               int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++)
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
}

/* What is left at the very end is padding only if it rounds the size up. */
static const char *name_of_rest(const struct listing *listing, uint64_t offset, uint64_t end)
{
    uint64_t alignment =
        end == listing->container.size ? MIN(listing->alignment, end & -end) : listing->alignment;

    return end - offset < alignment ? filler_padding : filler_gap;
}

/* The filler that starts at `offset`, and goes no further than `end`. */
static struct stretch next_filler(struct cover *cover, uint64_t offset, uint64_t end)
{
    while (cover->filler < cover->last_filler && cover->filler->end <= offset)
        cover->filler++;
    if (cover->filler < cover->last_filler && cover->filler->offset <= offset)
        return (struct stretch){NULL, cover->filler->name, offset, MIN(cover->filler->end, end)};
    if (cover->filler < cover->last_filler)
        end = MIN(end, cover->filler->offset);
    return (struct stretch){NULL, name_of_rest(cover->listing, offset, end), offset, end};
}

/* Neighbours of one name are joined. */
static bool fill_up_to(struct cover *cover, uint64_t end)
{
    while (cover->covered < end) {
        struct stretch stretch = next_filler(cover, cover->covered, end), next;

        while (stretch.end < end &&
               (next = next_filler(cover, stretch.end, end)).name == stretch.name)
            stretch.end = next.end;
        cover->covered = stretch.end;
        if (!cover->visit(cover->context, stretch))
            return false;
    }
    return true;
}

static bool cover_part(struct cover *cover, struct part *part)
{
    uint64_t end = part->offset + part->bytes;

    if (!fill_up_to(cover, part->offset))
        return false;
    if (part->bytes && end <= cover->covered)
        return true;
    struct stretch stretch = {part, part->label ? part->label : part->name,
                              MIN(cover->covered, end), end};
    cover->covered = MAX(cover->covered, end);
    return cover->visit(cover->context, stretch);
}

bool listing_cover(struct listing *listing, bool (*visit)(void *context, struct stretch stretch),
                   void *context)
{
    static const struct filler none;
    size_t fillers = listing->fillers.size / sizeof(struct filler), count = 0;
    const struct filler *first = fillers ? listing->fillers.data : &none;
    struct cover cover = {listing, visit, context, first, .last_filler = first + fillers};
    struct part **parts = allocate(listing->count, sizeof(struct part *));
    bool good = parts;

    /* Locating a part from now on must not move the fillers. */
    struct buffer kept = listing->fillers;
    listing->fillers = (struct buffer){0};
    for (size_t i = 0; good && i < listing->count; i++)
        if (!listing_part(listing, i)->file && !listing_part(listing, i)->replaced)
            parts[count++] = listing_part(listing, i);
    sort_unless_sorted(parts, count, sizeof(struct part *), compare_parts);
    sort_unless_sorted(kept.data, fillers, sizeof(struct filler), compare_fillers);
    for (size_t i = 0; good && i < count; i++)
        good = cover_part(&cover, parts[i]);
    good = good && fill_up_to(&cover, listing->container.size);
    buffer_free(&listing->fillers);
    listing->fillers = kept;
    free(parts);
    return good;
}
