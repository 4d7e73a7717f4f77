/* A checkpoint's views and storages, and those as parts. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "parts/model/torch.h"

struct description {
    char dtype[24], shape[24];
};

size_t checkpoint_add_storage(struct checkpoint *checkpoint, const char *key, const char *dtype)
{
    size_t known = checkpoint->keys.count, number;

    if (!buffer_append(&checkpoint->storages, &(struct storage){.dtype = dtype},
                       sizeof(struct storage)) ||
        !intern(&checkpoint->keys, key, strlen(key), &number))
        return SIZE_MAX;
    checkpoint->storages.size -= number < known ? sizeof(struct storage) : 0;
    return number;
}

static uint64_t in_bytes(uint64_t count, const char *dtype)
{
    return MIN(count, UINT64_C(1) << 56) * (dtype_bits(dtype) / 8);
}

bool checkpoint_add_view(struct checkpoint *checkpoint, struct view view, uint64_t first,
                         struct layout *layout)
{
    const char *strides = layout_strides_text(layout);
    char *texts[] = {(char *)view.name, (char *)dimensions_text(&layout->shape),
                     (char *)(strides ? strides : "")};

    if (!(view.texts = strings_copy(&(struct strings){.items = texts, .count = LENGTH(texts)})))
        return false;
    view.name = view.texts[0];
    view.shape = view.texts[1];
    view.strides = strides ? view.texts[2] : NULL;
    view.order = checkpoint->views.size / sizeof view;
    view.offset = in_bytes(first, view.dtype);
    view.bytes = view.dtype ? in_bytes(layout_span(layout), view.dtype) : INT64_MAX;
    if (buffer_append(&checkpoint->views, &view, sizeof view))
        return true;
    free(view.texts);
    return false;
}

static int by_place(const void *first, const void *second)
{
    const struct view *a = first, *b = second;

    if (a->storage != b->storage)
        return a->storage < b->storage ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

void checkpoint_sort(struct checkpoint *checkpoint)
{
    struct view *views = checkpoint->views.data;
    size_t count = checkpoint->views.size / sizeof *views;

    if (count > 1)
        qsort(views, count, sizeof *views, by_place);
    while (count--) {
        checkpoint_storage(checkpoint, views[count].storage)->views = &views[count];
        checkpoint_storage(checkpoint, views[count].storage)->count++;
    }
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->views.size / sizeof(struct view); i++)
        free(((struct view *)checkpoint->views.data)[i].texts);
    intern_free(&checkpoint->keys);
    buffer_free(&checkpoint->storages);
    buffer_free(&checkpoint->views);
}

/* Gives the part the view's type, and as its shape the count of the values in `bytes`. */
static void describe(const struct checkpoint *checkpoint, const struct view *view, uint64_t bytes,
                     struct description *texts, struct part *part)
{
    unsigned width = dtype_bits(view->dtype) / 8;

    if (!width)
        return;
    snprintf(texts->dtype, sizeof texts->dtype, "%s%s", view->dtype,
             checkpoint->big_endian && width > 1 ? "be" : "");
    snprintf(texts->shape, sizeof texts->shape, "%" PRIu64, bytes / width);
    part->dtype = texts->dtype;
    part->shape = texts->shape;
}

/* Whether its shape has as many values as its bytes. */
static bool fills_its_span(const struct view *view)
{
    return view->dtype && in_bytes(shape_values(view->shape), view->dtype) == view->bytes;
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
        uint64_t start = MIN(view->offset, bytes), end = MIN(view->offset + view->bytes, bytes);
        struct part part = {.name = view->name,
                            .obstacle = view->obstacle,
                            .key_start = view->key_start,
                            .offset = offset + start,
                            .bytes = end - start};
        struct description texts;

        describe(checkpoint, view, part.bytes, &texts, &part);
        if (part.bytes < view->bytes) {
            part.obstacle = part.obstacle ? part.obstacle : "runs past the end of its storage";
        } else if (listing->detailed || fills_its_span(view)) {
            part.shape = view->shape;
            part.strides = view->strides;
        }
        add_unused(listing, view, offset + covered, offset + start);
        parts_add(listing, part);
        latest = end > covered ? view : latest;
        covered = MAX(covered, end);
    }
    add_unused(listing, latest, offset + covered, offset + bytes);
}

static void add_held(const struct checkpoint *checkpoint, const struct storage *storage,
                     struct listing *listing, struct part *member)
{
    struct listing *held = member->held = allocate(1, sizeof *held);

    if (held) {
        *held = (struct listing){.container = {.size = member->unpacked, .kind = "PyTorch"},
                                 .format = &format_tensor_data,
                                 .detailed = true};
        checkpoint_add_parts(checkpoint, storage, held, 0, member->unpacked);
    }
    container_check(&listing->container, held && listing_join_aliases(held));
}

void checkpoint_describe(const struct checkpoint *checkpoint, const struct storage *storage,
                         struct listing *listing, struct part *member)
{
    const struct view *view = storage->views;
    struct part part = *member;
    struct description texts;

    if (member->replaced || member->held)
        return;
    if (listing->detailed && part_is_stored(member)) {
        member->replaced = true;
        checkpoint_add_parts(checkpoint, storage, listing, part.offset, part.bytes);
        return;
    }
    part.label = view->name;
    describe(checkpoint, view, part.unpacked, &texts, &part);
    if (!view->offset && view->bytes == part.unpacked && fills_its_span(view)) {
        part.shape = view->shape;
        part.strides = view->strides;
    }
    if (parts_replace(listing, member, part) && listing->detailed)
        add_held(checkpoint, storage, listing, member);
}
