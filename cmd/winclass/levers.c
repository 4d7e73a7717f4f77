#include "levers.h"

#include <stdlib.h>

#include "cli/extent.h"
#include "cli/row.h"
#include "codec/flags.h"
#include "window.h"

enum { LEVEL = 6 };

_Static_assert((int)CONTENTS <= MOST_STREAMS, "each class is a stream");

/* Gives each window to the stream of its class. */
struct sorter {
    struct reader *reader;
    struct cutter cutter;
    uint8_t *window;
    uint64_t padding; /* the zeros of the padded windows */
};

static bool next_window(void *context, size_t *stream, struct span *bytes)
{
    struct sorter *sorter = context;
    struct window_tally tally;
    struct extent extent;

    *bytes = (struct span){sorter->window, 0};
    if (cutter_next(&sorter->cutter, &extent))
        bytes->size = reader_copy(sorter->reader, sorter->window, (size_t)extent.bytes);
    window_count(&tally, *bytes);
    *stream = window_class(&tally).content;
    if (*stream == CONTENT_PADDED)
        sorter->padding += float_tally_total(&tally.lanes).counts[0];
    return !sorter->reader->failed;
}

static void print_lever(const char *lever, uint64_t saving)
{
    row_text(lever);
    row_count(saving);
}

static void print_class(const struct input *input, enum content content,
                        const struct estimate *sizes, uint64_t total, uint64_t padding)
{
    struct number slack =
        number_subtract(number_of_size(sizes->bytes), number_of_size(sizes->packed));
    size_t width = content_classes[content].floats ? content_classes[content].width : 0;
    bool loose = (content == CONTENT_ZERO || content == CONTENT_DESCRIPTOR) && slack.value > 0;

    carry_begin_row(input, UNBOUNDED, sizes->bytes);
    row_text(content_classes[content].name);
    row_count(sizes->bytes);
    row_percent(sizes->bytes, total);
    row_count(sizes->packed);
    row_number(slack);
    if (content == CONTENT_PADDED)
        print_lever("reshape", padding);
    else if (width > 1)
        print_lever("int8", sizes->bytes - sizes->bytes / width);
    else
        print_lever(loose ? "densify" : "none", loose ? slack.magnitude : 0);
    if (estimate_settings.sample.size)
        row_fraction(estimate_error_pct(sizes->error, sizes->bytes));
    row_end();
}

bool levers_print(const struct input *input, struct reader *reader)
{
    struct sorter sorter = {
        .reader = reader,
        .cutter = cutter_start(input, input->offset, input->end),
        .window = allocate((size_t)MIN(options.window, reader_left(reader)), 1),
    };
    struct estimate sizes[MOST_STREAMS];
    uint64_t total = 0;
    bool good = sorter.window && deflate_sizes((struct streams){next_window, &sorter}, LEVEL,
                                               &estimate_settings, sizes);

    free(sorter.window);
    for (enum content content = 0; good && content < CONTENTS; content++)
        total += sizes[content].bytes;
    for (enum content content = 0; good && content < CONTENTS; content++)
        if (sizes[content].bytes)
            print_class(input, content, &sizes[content], total, sorter.padding);
    return good;
}
