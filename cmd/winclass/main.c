/* winclass: what each window holds, and what to do about it. */
#include "cli/measure.h"
#include "cli/process.h"
#include "cli/row.h"
#include "codec/flags.h"
#include "levers.h"
#include "window.h"

static bool summarize, join;

static const struct flag flags[] = {
    {"--merge", "join like neighbours into regions", .set = &join},
    {"-s, --summary", "one row per class, with its slack and its lever", .set = &summarize},
    {0},
};

static const struct tool tool = {
    .name = "winclass",
    .purpose =
        "Name what each 64K window holds: numbers, padding, descriptors, text, zeros or noise.",
    .example = "winclass --merge model.bin | fp16split -r -",
    .flags = flags,
    .shared = deflate_flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

/* The row that is not yet written, if it has bytes. */
static struct region {
    struct extent extent;
    struct verdict verdict;
    struct histogram histogram;
} region;

static bool count(const struct input *input, struct span bytes, void *tally)
{
    (void)input;
    window_count(tally, bytes);
    return true;
}

static void merge(void *tally, const void *next)
{
    window_merge(tally, next);
}

static bool end_region(const struct extent *unused)
{
    const char *dtype = verdict_dtype(region.verdict);

    (void)unused;
    if (!region.extent.bytes)
        return true;
    extent_begin_row(&region.extent);
    row_bits(histogram_entropy(&region.histogram));
    row_percent(region.histogram.counts[0], region.extent.bytes);
    row_text(content_classes[region.verdict.content].name);
    row_text(dtype);
    if (dtype)
        row_count(region.verdict.phase);
    else
        row_missing(1);
    if (region.verdict.period)
        row_count(region.verdict.period);
    else
        row_missing(1);
    row_end();
    region.extent.bytes = 0;
    return true;
}

/* Numbers go on only if their values stay in step. */
static bool continues_region(struct verdict verdict)
{
    return join && region.extent.bytes && verdicts_alike(verdict, region.verdict) &&
           (region.extent.bytes + verdict.phase) % verdict_width(verdict) == region.verdict.phase;
}

static bool add_window(const struct extent *window, void *counted)
{
    const struct window_tally *tally = counted;
    struct region next = {*window, window_class(tally), float_tally_total(&tally->lanes)};

    if (continues_region(next.verdict)) {
        region.extent.bytes += window->bytes;
        histogram_merge(&region.histogram, &next.histogram);
    } else {
        end_region(NULL);
        region = next;
    }
    return true;
}

int main(int argc, char **argv)
{
    options.window = 64 << 10;
    options_parse(&tool, argc, argv);
    options_exclude("merge", "summary");
    estimate_flags_check();
    if (estimate_settings.sample.size && !summarize)
        usage_error("--estimate needs --summary");
    if (estimate_settings.split && !summarize)
        usage_error("--split needs --summary");
    if (summarize && options.window > LEVERS_WINDOW_LIMIT)
        usage_error("--summary takes windows of at most %dM", LEVERS_WINDOW_LIMIT >> 20);
    if (summarize) {
        rows_declare(estimate_settings.sample.size ? LEVERS_COLUMNS " error_pct" : LEVERS_COLUMNS);
        if (carry_start_rows())
            inputs_each(levers_print);
        return process_finish();
    }
    extent_declare(true);
    rows_declare("entropy zero_pct class dtype phase period");
    return measure_run(&(struct measure){sizeof(struct window_tally), count, .merge = merge,
                                         .report = add_window, .conclude = end_region});
}
