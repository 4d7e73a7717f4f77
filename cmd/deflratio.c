/* deflratio: the size of a raw deflate stream, against its input. */
#include "cli/measure.h"
#include "cli/options.h"
#include "cli/row.h"
#include "codec/flags.h"

static int level = 6;

static const struct flag flags[] = {
    {"-l, --level N", "zlib's level, 0 to 9 (6)", .integer = &level, .max = 9},
    {0},
};

static const struct tool tool = {
    .name = "deflratio",
    .purpose = "Print the size to which deflate packs each input, exact or estimated.",
    .example = "deflratio -w 1M model.bin",
    .flags = flags,
    .shared = deflate_flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

static bool measure(struct reader *reader, void *tally)
{
    return deflate_size(reader, level, &estimate_settings, tally);
}

static bool report(const struct extent *extent, void *tally)
{
    const struct estimate *sizes = tally;

    extent_begin_row(extent);
    row_count(extent->bytes);
    row_count(sizes->packed);
    row_percent(sizes->packed, extent->bytes);
    if (estimate_settings.sample.size)
        row_fraction(estimate_error_pct(sizes->error, sizes->bytes));
    row_end();
    return true;
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    estimate_flags_check();
    extent_declare(options.window);
    rows_declare(estimate_settings.sample.size ? "unpacked packed ratio_pct error_pct"
                                               : "unpacked packed ratio_pct");
    return measure_run(
        &(struct measure){sizeof(struct estimate), .stream = measure, .report = report});
}
