/* PyTorch's older format: pickles of a magic number, a version, facts about the machine, the object
 * and the keys of its storages; then for each key a count of values, and the values. */
#include <stdio.h>

#include "base/dtype.h"
#include "parts/model/torch.h"

#define MAGIC "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"

enum { LEADING_PICKLES = 3, COUNT_SIZE = 8, PROTOCOL_SIZE = 2, FRAME_SIZE = 9 };

/* Returns where the next storage starts. */
static uint64_t add_storage(struct listing *listing, const struct checkpoint *checkpoint,
                            const char *key, uint64_t at)
{
    struct container *container = &listing->container;
    size_t number = intern_lookup(&checkpoint->keys, key, strlen(key));
    const struct storage *storage =
        number == SIZE_MAX ? NULL : checkpoint_storage(checkpoint, number);
    uint64_t count = number_at(container, at, COUNT_SIZE);
    char name[256];

    snprintf(name, sizeof name, "data/%.200s", key);
    if (!storage || !storage->dtype) {
        container_damage(container, "the storage %s is of no known type", name);
        return at;
    }
    uint64_t bytes = MIN(count, UINT64_C(1) << 56) * (dtype_bits(storage->dtype) / 8);
    parts_add_filler(listing, filler_header, at, at + COUNT_SIZE);
    at += COUNT_SIZE;
    if (!container_holds(container, at, bytes, storage->count ? storage->views->name : name))
        return at;
    if (storage->count)
        checkpoint_add_parts(checkpoint, storage, listing, at, bytes);
    else
        parts_add(listing,
                  (struct part){name, .dtype = storage->dtype, .offset = at, .bytes = bytes});
    return at + bytes;
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct pickle pickle = {.container = container};
    struct checkpoint checkpoint = {0};
    uint64_t at = 0;

    for (int i = 0; i < LEADING_PICKLES; i++)
        pickle_read(&pickle, &at);
    uint64_t object = at;
    checkpoint_read(&checkpoint, &pickle, pickle_read(&pickle, &at), "");
    if (listing->detailed && at - object >= LARGE_PART)
        parts_add_metadata(listing, "pickle", object, at - object);
    struct value keys = pickle_read(&pickle, &at);
    parts_add_filler(listing, filler_header, 0, at);
    for (const struct item *key = pickle_first(&pickle, keys); key && !container->failed;
         key = pickle_next(&pickle, key))
        at = add_storage(listing, &checkpoint, pickle_text(&pickle, key->value), at);
    if (!listing->detailed)
        listing_join_aliases(listing);
    listing->is_checkpoint = true;
    listing->other_values = checkpoint.other_values;
    listing->notice = checkpoint.notice;
    checkpoint_free(&checkpoint);
    pickle_free(&pickle);
}

static enum match recognize(struct span head)
{
    return span_starts_with(head, "\x80", 1) &&
                   (span_has_at(head, PROTOCOL_SIZE, MAGIC, strlen(MAGIC)) ||
                    span_has_at(head, PROTOCOL_SIZE + FRAME_SIZE, MAGIC, strlen(MAGIC)))
               ? MATCH_MAGIC
               : MATCH_NONE;
}

const struct format format_torch = {"PyTorch", recognize, .list = list};
