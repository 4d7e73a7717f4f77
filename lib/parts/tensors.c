/* The answer has, for each tensor, its offset and size as they lie in memory, and then five strings
 * with their NULs. */
#include "parts/tensors.h"

#include <stdio.h>
#include <stdlib.h>

#include "io/served.h"
#include "parts/leaves.h"

struct answer {
    struct sink sink;
    const struct walk *walk;
    bool failed;
    struct error error;
};

static bool write_tensor(void *context, const struct part *part, uint64_t offset)
{
    struct answer *answer = context;
    struct layout layout;
    uint64_t extent[] = {offset, part_is_stored(part) ? part->bytes : part->unpacked};

    layout_parse(&layout, part->shape, part->strides);
    if (part->column_major) {
        dimensions_reverse(&layout.shape);
        dimensions_reverse(&layout.strides);
    }
    const char *texts[] = {part->name, part->dtype, dimensions_text(&layout.shape),
                           layout_strides_text(&layout), part->obstacle};
    answer->failed |= !sink_write(answer->sink, extent, sizeof extent);
    for (size_t i = 0; i < LENGTH(texts) && !answer->failed; i++) {
        const char *text = texts[i] ? texts[i] : "";

        answer->failed = !sink_write(answer->sink, text, strlen(text) + 1);
    }
    return !answer->failed;
}

/* Damage was already reported by partls -R, and left no tensor's row. Any other fault, such as a
 * failed request, might hide tensors. */
static void note_fault(void *context, const char *address, bool is_fault)
{
    struct answer *answer = context;

    (void)address;
    if (is_fault && answer->walk->error == leaf_unreadable && !*answer->error.cause)
        answer->error = *error_latest();
}

bool tensor_views_write(struct source *source, const struct part *member, struct sink sink)
{
    struct answer answer = {.sink = sink};
    struct walk walk = {.report = note_fault,
                        .context = &answer,
                        .levels = -1,
                        .stored_only = true,
                        .visit_tensor = write_tensor};

    answer.walk = &walk;
    if (member && member->held) {
        for (size_t i = 0; i < member->held->count; i++) {
            const struct part *part = listing_part(member->held, i);

            if (part_is_tensor(part))
                write_tensor(&answer, part, part->offset);
        }
    } else if (member) {
        write_tensor(&answer, member, 0);
    } else {
        leaves_walk(&walk, source, NULL, 0);
    }
    return *answer.error.cause ? error_restore(&answer.error) : !answer.failed;
}

/* Empty tensors are found by name. */
static int compare_views(const void *first, const void *second)
{
    const struct tensor_view *a = first, *b = second;

    if (!a->bytes != !b->bytes)
        return a->bytes ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->bytes ? (a->order > b->order) - (a->order < b->order) : strcmp(a->name, b->name);
}

static bool take_view(struct span *answer, struct tensor_view *view)
{
    const char **texts[] = {&view->name, &view->dtype, &view->shape, &view->strides,
                            &view->obstacle};
    uint64_t extent[2];

    if (answer->size < sizeof extent)
        return false;
    memcpy(extent, answer->bytes, sizeof extent);
    span_skip(answer, sizeof extent);
    view->offset = extent[0];
    view->bytes = extent[1];
    for (size_t i = 0; i < LENGTH(texts); i++) {
        if (!memchr(answer->bytes, '\0', answer->size))
            return false;
        *texts[i] = (const char *)answer->bytes;
        span_skip(answer, strlen(*texts[i]) + 1);
    }
    view->strides = *view->strides ? view->strides : NULL;
    view->obstacle = *view->obstacle ? view->obstacle : NULL;
    return true;
}

bool tensor_views_ask(struct tensor_views *views, const char *address)
{
    struct buffer items = {0};
    bool good = served_tensors(address, &views->texts);
    struct span answer = buffer_span(&views->texts);

    for (struct tensor_view view = {0}; good && take_view(&answer, &view); view.order++)
        good = buffer_append(&items, &view, sizeof view);
    views->items = items.data;
    views->count = items.size / sizeof *views->items;
    if (views->count > 1)
        qsort(views->items, views->count, sizeof *views->items, compare_views);
    return good;
}

void tensor_views_free(struct tensor_views *views)
{
    buffer_free(&views->texts);
    free(views->items);
    *views = (struct tensor_views){0};
}

/* The place of the first that does not come before `key`. */
static size_t lower_bound(const struct tensor_views *views, struct tensor_view key)
{
    size_t low = 0, high = views->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (compare_views(&views->items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct tensor_view *tensor_views_in(const struct tensor_views *views, const char *part,
                                          uint64_t offset, uint64_t bytes, size_t *count)
{
    struct tensor_view key = {.name = part, .offset = offset, .bytes = bytes ? UNKNOWN : 0};
    size_t first = lower_bound(views, key);

    key.offset += bytes;
    *count = bytes ? lower_bound(views, key) - first
                   : first < views->count && compare_views(&views->items[first], &key) == 0;
    return *count ? &views->items[first] : NULL;
}
