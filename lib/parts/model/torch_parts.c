/* A checkpoint's storages as parts. */
#include <inttypes.h>
#include <stdio.h>

#include "base/dtype.h"
#include "parts/model/torch.h"

struct description {
    char dtype[24], shape[24];
};

/* A view keeps its shape only if the part is exactly that view. */
static void describe(const struct checkpoint *checkpoint, const struct view *view, bool whole,
                     uint64_t bytes, struct description *texts, struct part *part)
{
    unsigned width = dtype_bits(view->dtype) / 8;

    if (!width)
        return;
    snprintf(texts->dtype, sizeof texts->dtype, "%s%s", view->dtype,
             checkpoint->big_endian && width > 1 ? "be" : "");
    snprintf(texts->shape, sizeof texts->shape, "%" PRIu64, bytes / width);
    part->dtype = texts->dtype;
    part->shape = whole ? view->shape : texts->shape;
}

/* torch.save writes all of a storage, however small a slice of it was asked for. */
static void add_unused(struct listing *listing, const struct view *user, uint64_t offset,
                       uint64_t end)
{
    char name[1024];

    snprintf(name, sizeof name, "(unused by %.1000s)", user->name);
    if (offset < end)
        parts_add(listing,
                  (struct part){name, .offset = offset, .bytes = end - offset, .overhead = true});
}

void checkpoint_add_parts(const struct checkpoint *checkpoint, const struct storage *storage,
                          struct listing *listing, uint64_t offset, uint64_t bytes)
{
    const struct view *latest = storage->views;
    uint64_t covered = 0;

    for (const struct view *view = storage->views; view < storage->views + storage->count; view++) {
        uint64_t start = MIN(MAX(view->offset, covered), bytes),
                 end = MIN(view->offset + view->bytes, bytes);
        struct part part = {view->name, .offset = offset + start, .bytes = end - MIN(start, end)};
        struct description texts;

        if (!part.bytes && view->bytes)
            continue;
        add_unused(listing, view, offset + covered, offset + start);
        describe(checkpoint, view, part.bytes == view->bytes, part.bytes, &texts, &part);
        parts_add(listing, part);
        covered = start + part.bytes;
        latest = view;
    }
    add_unused(listing, latest, offset + covered, offset + bytes);
}

void checkpoint_describe(const struct checkpoint *checkpoint, const struct storage *storage,
                         struct listing *listing, struct part *listed)
{
    const struct view *view = storage->views;
    struct part part = *listed;
    struct description texts;

    part.label = view->name;
    describe(checkpoint, view, !view->offset && view->bytes == part.unpacked, part.unpacked, &texts,
             &part);
    parts_replace(listing, listed, part);
}
