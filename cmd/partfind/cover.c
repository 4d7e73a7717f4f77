#include "cover.h"

#include <stdlib.h>

enum {
    WINDOW = 64 << 10, /* as winclass has it */
    FEWEST_ZEROS = 64, /* that get a row of their own beside other bytes */
};

struct cover {
    const struct stored *input;
    void (*use)(void *context, const struct stretch *stretch);
    void *context;
    struct stretch pending;
    struct float_tally *tally;
    uint8_t *window;
};

static bool read_window(const struct cover *cover, uint64_t offset, size_t size)
{
    return source_read_all(cover->input->source, cover->input->offset + offset, cover->window,
                           size);
}

/* Counts the zeros at the start of a stretch, or else at its end. */
static bool count_edge(const struct cover *cover, uint64_t offset, uint64_t end, bool at_start,
                       uint64_t *zeros)
{
    *zeros = 0;
    for (size_t size, found = 0, step = 256; *zeros < end - offset; step = MIN(4 * step, WINDOW)) {
        size = (size_t)MIN(step, end - offset - *zeros);
        if (!read_window(cover, at_start ? offset + *zeros : end - *zeros - size, size))
            return false;
        for (found = 0; found < size && !cover->window[at_start ? found : size - 1 - found];)
            found++;
        *zeros += found;
        if (found < size)
            break;
    }
    return true;
}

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

static struct stretch stretch_of(const struct finding *finding, uint64_t bytes, uint64_t zeros)
{
    if (!finding)
        return (struct stretch){.bytes = bytes, .zeros = zeros, .content = CONTENT_ZERO};
    return (struct stretch){.bytes = bytes,
                            .zeros = zeros,
                            .type = finding->census.type,
                            .tensor = finding->guess.tensor->original};
}

/* `finding` is NULL for bytes that are to be classified. */
static bool add_bytes(struct cover *cover, const struct finding *finding, uint64_t offset,
                      uint64_t end)
{
    for (; offset < end; offset += WINDOW) {
        size_t size = (size_t)MIN(WINDOW, end - offset);
        uint32_t zeros = 0;

        if (!read_window(cover, offset, size))
            return false;
#pragma omp simd reduction(+ : zeros)
        for (size_t i = 0; i < size; i++)
            zeros += !cover->window[i];
        struct stretch stretch = stretch_of(finding, size, zeros);
        if (!finding) {
            classes_count(cover->tally, (struct span){cover->window, size});
            stretch.content = classify(cover->tally).content;
        }
        add_stretch(cover, stretch);
    }
    return true;
}

/* How many of the zeros beside a piece are the tensor's, in bytes. If it has no more zeros than its
 * source, it is not padded, and takes only those that it lacks. */
static uint64_t take_zeros(struct finding *finding, uint64_t bytes, bool before)
{
    if (!finding)
        return 0;
    const struct census *census = &finding->census;
    uint64_t width = census->type->width, values = bytes / width;
    uint64_t copies = MAX((finding->nonzeros + census->nonzeros / 2) / MAX(census->nonzeros, 1), 1);

    if (finding->zeros > copies * census->zeros)
        return before ? 0 : MIN(values * width, finding->longest_zeros);
    values = MIN(values, copies * census->zeros - finding->zeros);
    values = before ? MIN(values, census->leading_zeros) : values;
    finding->zeros += values;
    return values * width;
}

/* What lies between two pieces, either of which may be missing. */
static bool add_gap(struct cover *cover, struct finding *left, struct finding *right,
                    uint64_t offset, uint64_t end)
{
    uint64_t head, tail;

    if (!count_edge(cover, offset, end, false, &tail))
        return false;
    uint64_t for_right = take_zeros(right, tail, true);
    tail -= for_right;
    end -= for_right;
    if (!count_edge(cover, offset, end, true, &head))
        return false;
    uint64_t for_left = take_zeros(left, head, false);
    head -= for_left;
    offset += for_left;

    head = head >= FEWEST_ZEROS ? head : 0;
    tail = MIN(tail, end - offset - head);
    tail = tail >= FEWEST_ZEROS ? tail : 0;
    add_stretch(cover, stretch_of(left, for_left, for_left));
    add_stretch(cover, stretch_of(NULL, head, head));
    if (!add_bytes(cover, NULL, offset + head, end - tail))
        return false;
    add_stretch(cover, stretch_of(NULL, tail, tail));
    add_stretch(cover, stretch_of(right, for_right, for_right));
    return true;
}

bool cover_input(struct search *search, const struct stored *input,
                 void (*use)(void *context, const struct stretch *stretch), void *context)
{
    const struct claim *pieces = search->pieces.data;
    struct cover cover = {input, use, context, .tally = allocate(1, float_tally_size(false)),
                          .window = allocate_aligned(WINDOW)};
    struct claim last = {0};
    bool good = cover.tally && cover.window;

    for (size_t i = 0; good && i < search->pieces.size / sizeof *pieces; last = pieces[i++])
        good = add_gap(&cover, last.finding, pieces[i].finding, last.end, pieces[i].offset) &&
               add_bytes(&cover, pieces[i].finding, pieces[i].offset, pieces[i].end);
    good = good && add_gap(&cover, last.finding, NULL, last.end, input->bytes);
    if (good && cover.pending.bytes)
        use(context, &cover.pending);
    free(cover.tally);
    free(cover.window);
    return good;
}
