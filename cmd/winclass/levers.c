#include "levers.h"

#include <stdlib.h>

#include "cli/extent.h"
#include "cli/row.h"
#include "codec/flags.h"
#include "stats/classes.h"

enum { LEVEL = 6 };

_Static_assert((int)CONTENTS <= MOST_STREAMS, "each class is a stream");

static bool sort_windows(const struct input *input, struct reader *reader,
                         struct estimator *estimator)
{
    uint8_t *window = allocate((size_t)MIN(options.window, reader_left(reader)), 1);
    struct float_tally *tally = allocate(1, float_tally_size(false));
    struct cutter cutter = cutter_start(input, input->offset, input->end);
    bool good = window && tally;

    for (struct extent extent; good && reader_peek(reader) >= 0 && cutter_next(&cutter, &extent);) {
        struct span bytes = {window, reader_copy(reader, window, (size_t)extent.bytes)};

        classes_count(tally, bytes);
        good = estimator_add(estimator, classify(tally).content, bytes);
    }
    free(window);
    free(tally);
    return good && !reader->failed;
}

static void print_class(const struct input *input, enum content content,
                        const struct estimate *sizes, uint64_t total)
{
    struct number slack =
        number_subtract(number_of_size(sizes->bytes), number_of_size(sizes->packed));
    size_t width = content_classes[content].width;
    bool loose = (content == CONTENT_ZERO || content == CONTENT_DESCRIPTOR) && slack.value > 0;

    row_begin(input->source->path, input->cells);
    row_text(content_classes[content].name);
    row_count(sizes->bytes);
    row_percent(sizes->bytes, total);
    row_count(sizes->packed);
    row_number(slack);
    row_text(width > 1 ? "int8" : loose ? "densify" : "none");
    row_count(width > 1 ? sizes->bytes - sizes->bytes / width : loose ? slack.magnitude : 0);
    if (estimate_settings.sample)
        row_fraction(estimate_error_pct(sizes));
    row_end();
}

bool levers_print(const struct input *input, struct reader *reader)
{
    struct estimator *estimator = estimator_open(LEVEL, &estimate_settings);
    struct estimate sizes[MOST_STREAMS];
    uint64_t total = 0;
    bool good =
        estimator && sort_windows(input, reader, estimator) && estimator_finish(estimator, sizes);

    estimator_close(estimator);
    for (enum content content = 0; good && content < CONTENTS; content++)
        total += sizes[content].bytes;
    for (enum content content = 0; good && content < CONTENTS; content++)
        if (sizes[content].bytes)
            print_class(input, content, &sizes[content], total);
    return good;
}
