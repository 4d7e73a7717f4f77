/* winclass -s reads all that it is given, and the windows of a large source have their classes
 * already. So it gets an excerpt, and its figures are scaled to the whole. */
#include "cli/process.h"
#include "entropy.h"
#include "io/address.h"
#include "io/spool.h"
#include "run/copies.h"

/* The excerpt has about this size, and each class its share of that, but no less than so much. */
enum { EXCERPT = 8 << 20, LEAST_OF_CLASS = 256 << 10 };

static bool append_window(struct source *excerpt, struct source *source, const struct rows *windows,
                          size_t row)
{
    uint64_t offset = cell_size(windows, row, "offset");
    struct reader reader = {source, offset, offset + cell_size(windows, row, "bytes"),
                            .exact = true};

    return reader_drain(&reader, spool_sink(excerpt));
}

/* Even steps in the order of entropy keep a class's mix. A short last window stays last, so that
 * the others keep their edges. */
static bool write_excerpt(const struct entropy *entropy, const struct rows *totals,
                          const char *name)
{
    const struct rows *full = entropy->full, *windows = entropy->windows;
    const size_t *order = rows_order(full, "entropy", false);
    const struct row_index *classes = rows_index(totals, "class");
    uint64_t window = cell_size(full, 0, "bytes");
    uint64_t *passed = keep_zeroed(totals->count, sizeof *passed);
    struct source *source = source_open(copies_path(entropy->source));
    struct source *excerpt = spool_create(0);
    bool good = source && excerpt;

    for (size_t i = 0; good && i < full->count; i++) {
        size_t class = row_find(classes, cell_name(full, order[i], "class"));
        uint64_t step =
            MAX(1, MIN(entropy->bytes / MAX(EXCERPT, window),
                       cell_size(totals, class, "bytes") / MAX(LEAST_OF_CLASS, window)));

        if (passed[class]++ % step == step / 2)
            good = append_window(excerpt, source, full, order[i]);
    }
    good = good && (full->count == windows->count ||
                    append_window(excerpt, source, windows, windows->count - 1));
    source_close(source);
    if (!good)
        source_close(excerpt);
    return good && copies_add(name, excerpt);
}

const struct rows *excerpt_classes(const struct entropy *entropy)
{
    const struct rows *totals = run(entropy->windows, "sumby -g class -c bytes");
    const struct row_index *classes = rows_index(totals, "class");
    const char *name = keep_text("%s, an excerpt", entropy->source);
    struct rows *scaled = rows_create("class bytes packed saving error_pct");
    size_t copies = copies_count();

    if (!write_excerpt(entropy, totals, name)) {
        complain(entropy->source);
        return scaled;
    }
    const struct rows *rows =
        run(NULL, "winclass -s -e --sample=1M -w %s -- %a", entropy->settings->window, name);
    copies_drop(copies);
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t bytes = cell_size(totals, row_find(classes, cell_name(rows, i, "class")), "bytes");
        double scale = (double)bytes / cell_number(rows, i, "bytes");

        rows_add(scaled, cell(rows, i, "class"), count_cell(bytes),
                 count_cell((uint64_t)(scale * cell_number(rows, i, "packed"))),
                 count_cell((uint64_t)(scale * cell_number(rows, i, "saving"))),
                 cell(rows, i, "error_pct"));
    }
    return scaled;
}
