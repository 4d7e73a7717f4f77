/* weightpack: any file as a .wpk file, the file back from one, or what one holds or would weigh. */
#include "cli/input.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "io/address.h"
#include "io/spool.h"
#include "pack.h"
#include "summary.h"
#include "wpk/unpack.h"

enum { PIPE_MEMORY = 4 << 20 };

static char *base_address;
static bool undo, stats, estimating;
static struct source *base;

static const struct flag flags[] = {
    {"--base OLD", "code it against this earlier version, which -d then needs",
     .text = &base_address},
    {"-d, --decode", "give back the very same file", .set = &undo},
    {"-s, --stats", "check a packed file and print what each part takes", .set = &stats},
    {"-e, --estimate", "print the size that packing would give, from a sample", .set = &estimating},
    {0},
};

static const struct tool tool = {
    .name = "weightpack",
    .purpose = "Pack a model, or any file, without loss: repeats once, and numbers by field.",
    .example = "weightpack model.bin | weightpack -s",
    .flags = flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static bool print_estimate(const char *name, struct source *source)
{
    struct estimate estimate;

    if (!wpk_estimate(source, base, options.jobs, &estimate))
        return false;
    row_begin(name, NULL);
    row_count(estimate.bytes);
    row_count(estimate.packed);
    row_percent(estimate.packed, estimate.bytes);
    row_fraction(estimate_error_pct(estimate.error, estimate.bytes));
    row_end();
    return true;
}

static bool use_input(const struct input *input, struct reader *reader)
{
    if (undo || stats)
        return stats ? wpk_print_parts(reader)
                     : wpk_unpack(reader, base, options.jobs, standard_output);
    struct source *source = spool_if_pipe(input->source, PIPE_MEMORY);
    bool good = source && (estimating ? print_estimate(input->source->path, source)
                                      : wpk_pack(source, base, options.jobs, standard_output));
    source_close(source);
    return good;
}

static bool open_base(void)
{
    struct source *source = source_open(base_address);

    base = source ? spool_if_pipe(source, PIPE_MEMORY) : NULL;
    source_close(source);
    if (!base)
        complain(base_address);
    return base;
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    options_exclude("decode", "stats estimate");
    options_exclude("stats", "estimate");
    if (!stats && !estimating && options.operands.count > 1)
        usage_error("takes one file; to pack several, put them in a tar");
    if (stats || estimating) {
        rows_declare(stats ? "part bytes packed ratio_pct coding"
                           : "bytes packed ratio_pct error_pct");
        rows_start(ROWS_NAMED, NULL);
    } else {
        options_refuse_terminal(undo ? "give -s for a table"
                                     : "give -e for the size that it would have");
    }
    if (!base_address || stats || open_base())
        inputs_each(use_input);
    source_close(base);
    return process_finish();
}
