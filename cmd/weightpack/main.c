/* weightpack: any file as a .wpk file, the file back from one, or what one holds or would weigh. */
#include <sys/stat.h>

#include "cli/options.h"
#include "cli/outfile.h"
#include "cli/process.h"
#include "cli/row.h"
#include "io/address.h"
#include "io/file.h"
#include "io/progress.h"
#include "io/spool.h"
#include "pack.h"
#include "summary.h"
#include "watch.h"
#include "wpk/tar.h"
#include "wpk/unpack.h"

enum { PIPE_MEMORY = 4 << 20 };

static char *base_address, *output;
static struct watch watch;
static bool force, undo, stats, estimating;
static struct source *base;

static const struct flag flags[] = {
    {"--base OLD", "code it against this earlier version, which -d then needs",
     .text = &base_address},
    {"-o, --output FILE", "write this file, which appears only when it is complete",
     .text = &output},
    {"-f, --force", "replace the file of -o if it exists", .set = &force},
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

static struct source *open_seekable(const char *address)
{
    struct stat status;

    if (!watch_add(&watch, address))
        return NULL;
    if (stat(address, &status) == 0 && S_ISDIR(status.st_mode))
        return tar_of_folder(address);
    struct source *source = source_open(address);
    struct source *seekable = source ? spool_if_pipe(source, PIPE_MEMORY) : NULL;
    source_close(source);
    return seekable;
}

static bool read_packed(const char *address, struct sink sink)
{
    struct reader reader = {.source = watch_add(&watch, address) ? source_open(address) : NULL};

    if (!reader.source)
        return false;
    progress_expect(reader.end = reader.source->size);
    bool good = reader_allocate(&reader, READER_BLOCK) &&
                (stats ? wpk_print_parts(&reader) : wpk_unpack(&reader, base, options.jobs, sink));
    reader_free(&reader);
    source_close(reader.source);
    return good;
}

static bool read_original(const char *address, struct sink sink)
{
    struct source *source = open_seekable(address);

    if (source)
        progress_expect(source->size);
    bool good =
        source && (estimating ? print_estimate(address, source)
                              : wpk_pack(source, base, options.jobs, sink) && watch_check(&watch));
    source_close(source);
    return good;
}

static bool use_operand(const char *address)
{
    struct outfile file;

    return outfile_spares(output, address) && outfile_open(&file, output, force) &&
           outfile_close(&file, (undo || stats ? read_packed : read_original)(address, file.sink));
}

static bool open_base(void)
{
    if (!(base = open_seekable(base_address)))
        complain(base_address);
    return base;
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    options_exclude("decode", "stats estimate");
    options_exclude("stats", "estimate");
    options_exclude("output", "stats estimate");
    file_allow_lfs_pointers();
    watch.output = output;
    if (!stats && !estimating && options.operands.count > 1)
        usage_error("takes one file; to pack several, put them in a tar");
    if (stats || estimating) {
        rows_declare(stats ? "part bytes packed ratio_pct coding"
                           : "bytes packed ratio_pct error_pct");
        rows_start(ROWS_NAMED, NULL);
    } else if (!output) {
        options_refuse_terminal(undo ? "give -s for a table"
                                     : "give -e for the size that it would have");
    }
    if (!base_address || stats || open_base())
        for (size_t i = 0; i < options.operands.count && !output_failed(); i++)
            if (!use_operand(options.operands.items[i]))
                complain(options.operands.items[i]);
    watch_free(&watch);
    source_close(base);
    return process_finish();
}
