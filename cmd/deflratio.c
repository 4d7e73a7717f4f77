/* deflratio: the size of a raw deflate stream, against its input. */
#include "codec/deflate.h"
#include "measure.h"
#include "options.h"
#include "row.h"

static int level = 6;

static const struct flag flags[] = {
    {"-l, --level N", "zlib's level, 0 to 9 (6)", .integer = &level, .max = 9},
    {0},
};

static const struct tool tool = {
    .name = "deflratio",
    .purpose = "Print the exact size to which deflate packs each input.",
    .example = "deflratio -w 1M model.bin",
    .flags = flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

static bool measure(struct reader *reader, void *packed)
{
    return deflate_size(reader, level, packed);
}

static bool report(const struct extent *extent, void *tally)
{
    uint64_t packed = *(uint64_t *)tally;

    extent_begin_row(extent);
    row_count(extent->bytes);
    row_count(packed);
    row_percent(packed, extent->bytes);
    row_end();
    return true;
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    extent_declare(options.window);
    rows_declare("unpacked packed ratio_pct");
    return measure_run(&(struct measure){sizeof(uint64_t), .stream = measure, .report = report});
}
