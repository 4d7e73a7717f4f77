/* Completing, sorting and searching a container's listing. */
#include <stdio.h>
#include <stdlib.h>

#include "parts/parts.h"

/* NOLINTNEXTLINE(misc-no-recursion): the parts of a held listing hold none */
void listing_clear(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        struct part *part = listing_part(listing, i);

        if (part->held)
            listing_close(part->held);
        free(part->held);
        free(part->texts);
    }
    buffer_free(&listing->parts);
    buffer_free(&listing->fillers);
    listing->count = 0;
    if (listing->state)
        listing->format->release(listing->state);
    listing->state = NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
void listing_close(struct listing *listing)
{
    listing_clear(listing);
    free(listing->fault);
    intern_free(&listing->keys);
    buffer_free(&listing->keyed);
    container_close(&listing->container);
}

bool listing_locate(struct listing *listing, struct part *part)
{
    if (listing->format->locate && (part->offset == UNKNOWN || part->guessed))
        listing->format->locate(listing, part);
    return !listing->container.failed;
}

bool listing_complete(struct listing *listing)
{
    if (listing->format->complete)
        listing->format->complete(listing);
    return !listing->container.failed && (!listing->detailed || listing_join_aliases(listing));
}

/* Of parts at one offset the empty ones come first, so that the ranges ascend. */
static int by_offset(const void *first, const void *second)
{
    const struct part *a = first, *b = second;

    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->offset != UNKNOWN && !a->bytes != !b->bytes)
        return a->bytes ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

void listing_sort(struct listing *listing)
{
    if (listing->count > 1)
        qsort(listing->parts.data, listing->count, sizeof(struct part), by_offset);
}

/* Returns false on failure, and leaves `key` as it is if the text is another part's key. */
static bool offer_key(struct listing *listing, uint32_t number, const char *text, size_t size)
{
    size_t known = listing->keys.count, key;

    if (!intern(&listing->keys, text, size, &key))
        return false;
    if (key < known)
        return true;
    listing_part(listing, number)->key = (uint32_t)key;
    return buffer_append(&listing->keyed, &number, sizeof number);
}

/* Real names go first, so that a part which is called "a#2" keeps that. */
bool listing_index(struct listing *listing)
{
    static char numbered[NAME_LIMIT + 16];

    if (listing->keys.count)
        return true;
    uint32_t *repeats = allocate(listing->count, sizeof *repeats);
    bool good = repeats;
    for (uint32_t i = 0; good && i < listing->count; i++) {
        struct part *part = listing_part(listing, i);

        part->key = UINT32_MAX;
        good = offer_key(listing, i, part->name, strlen(part->name));
    }
    for (uint32_t i = 0; good && i < listing->count; i++)
        for (struct part *part = listing_part(listing, i); good && part->key == UINT32_MAX;) {
            uint32_t *count =
                &repeats[listing_lookup(listing, part->name, strlen(part->name))->key];
            int size = sprintf(numbered, "%.*s#%lu", NAME_LIMIT, part->name, ++*count + 1ul);

            good = offer_key(listing, i, numbered, (size_t)size);
        }
    free(repeats);
    return container_check(&listing->container, good);
}

struct part *listing_lookup(const struct listing *listing, const char *key, size_t size)
{
    size_t number = intern_lookup(&listing->keys, key, size);

    return number == SIZE_MAX ? NULL
                              : listing_part(listing, ((uint32_t *)listing->keyed.data)[number]);
}
