#include "cover.h"

#include "search/padding.h"

enum {
    WINDOW = 64 << 10, /* as winclass has it */
    FEWEST_ZEROS = 64, /* that get a row of their own beside other bytes */
};

struct cover {
    const struct stored *input;
    stretch_use *use;
    void *context;
    struct stretch pending;
};

static void add_stretch(struct cover *cover, struct stretch next)
{
    struct stretch *pending = &cover->pending;

    if (!next.bytes)
        return;
    if (pending->type == next.type && pending->tensor == next.tensor &&
        pending->content == next.content) {
        pending->bytes += next.bytes;
        pending->zeros += next.zeros;
        return;
    }
    if (pending->bytes)
        cover->use(cover->context, pending);
    next.offset = pending->offset + pending->bytes;
    *pending = next;
}

static void add_zeros(struct cover *cover, uint64_t bytes)
{
    add_stretch(cover, (struct stretch){.bytes = bytes, .zeros = bytes, .content = CONTENT_ZERO});
}

static bool add_window(struct cover *cover, uint64_t offset, size_t size)
{
    _Alignas(CACHE_LINE) uint8_t bytes[WINDOW];
    struct span window = {bytes, size};
    struct float_tally tally;

    if (!source_read_all(cover->input->source, cover->input->offset + offset, bytes, size))
        return false;
    add_stretch(cover, (struct stretch){.bytes = size,
                                        .zeros = zeros_among(window),
                                        .content = classify_window(&tally, window).content});
    return true;
}

static bool add_unexplained(struct cover *cover, uint64_t offset, uint64_t end)
{
    uint64_t head, tail;

    if (!zeros_at_edge(cover->input, offset, end, true, &head))
        return false;
    head = head >= FEWEST_ZEROS ? head : 0;
    if (!zeros_at_edge(cover->input, offset + head, end, false, &tail))
        return false;
    tail = tail >= FEWEST_ZEROS ? tail : 0;
    add_zeros(cover, head);
    for (offset += head, end -= tail; offset < end; offset += WINDOW)
        if (!add_window(cover, offset, (size_t)MIN(WINDOW, end - offset)))
            return false;
    add_zeros(cover, tail);
    return true;
}

bool cover_input(const struct search *search, const struct stored *input, stretch_use *use,
                 void *context)
{
    const struct claim *pieces = search->pieces.data;
    struct cover cover = {input, use, .context = context};
    uint64_t offset = 0;

    for (size_t i = 0; i < search->pieces.size / sizeof *pieces; offset = pieces[i++].end) {
        const struct finding *finding = pieces[i].finding;

        if (!add_unexplained(&cover, offset, pieces[i].offset))
            return false;
        add_stretch(&cover, (struct stretch){.bytes = pieces[i].end - pieces[i].offset,
                                             .zeros = pieces[i].zeros,
                                             .type = finding->census.type,
                                             .tensor = finding->tensor->original});
    }
    if (!add_unexplained(&cover, offset, input->bytes))
        return false;
    if (cover.pending.bytes)
        use(context, &cover.pending);
    return true;
}
