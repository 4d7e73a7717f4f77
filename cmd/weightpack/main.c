/* weightpack: a file or a folder as a .wpk file, the bytes back from one, or what one holds or
 * would weigh. */
#include <stdlib.h>

#include "base/text.h"
#include "cli/options.h"
#include "cli/outfile.h"
#include "cli/process.h"
#include "cli/row.h"
#include "folder.h"
#include "io/address.h"
#include "io/file.h"
#include "io/progress.h"
#include "io/spool.h"
#include "only.h"
#include "pack.h"
#include "remove.h"
#include "salvage.h"
#include "shares.h"
#include "tar/tar.h"

enum { PIPE_MEMORY = 4 << 20 };

static char *base_address, *output;
static bool undo, testing, salvaging, stats, estimating, force, removing, ignored;

static struct strings only, excluded;
static int links = LINKS_REFUSE;

static struct watch watch;
static struct base base; /* for packing */

static const struct flag flags[] = {
    {"--base OLD", "code it against this file, folder or .wpk, which -d then needs",
     .text = &base_address},
    {"--exclude PATTERN", "leave out of a folder what has such a name or path; repeatable",
     .list = &excluded},
    {"--links follow|keep", "store the file that a link leads to outside the folder, or the link",
     .choice = &links},
    {"-d, --decode", "give back the very same file, or a folder as a tar", .set = &undo},
    {"--only PATH", "with -d, give only this file or folder of the tar; repeatable", .list = &only},
    {"-t, --test", "decode everything, and write nothing", .set = &testing},
    {"--salvage", "with -d or -t, go on after damage, and name what is lost", .set = &salvaging},
    {"-s, --stats", "check a packed file and print what each part takes", .set = &stats},
    {"-e, --estimate", "print the size that packing would give, from a sample", .set = &estimating},
    {"-o, --output FILE", "write this file, which appears only when it is complete",
     .text = &output},
    {"-f, --force", "replace the file of -o if it exists", .set = &force},
    {"--rm", "with -o, remove the input once the output is read back", .set = &removing},
    {"-c, --stdout", "write to standard output, as without -o", .set = &ignored},
    {"-k, --keep", "keep the input, as without --rm", .set = &ignored},
    {"--decompress", "the same as -d", .set = &undo},
    {0},
};

static const struct tool tool = {
    .name = "weightpack",
    .purpose = "Pack a model, a folder of related ones, or any file, without loss.",
    .example = "weightpack model.bin | weightpack -s",
    .operands = "[file | folder ...]",
    .flags = flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

/* A base may not be the file that --rm is to remove. */
static bool watch_base(const char *address)
{
    struct stat base_status, input_status;

    if (removing && address_status(address, &base_status) &&
        address_status(options.operands.items[0], &input_status) &&
        is_same_file(&base_status, &input_status))
        return fail("is needed to unpack, and --rm would remove it");
    return watch_add_secondary(&watch, address);
}

/* Every base of a chain is watched, with each file of it that an update may refer to. */
static bool admit_base(void *unused, const char *address)
{
    struct folder folder = {0};
    bool good = watch_base(address) &&
                (!is_folder(address) || folder_read(&folder, address, (struct folder_settings){0}));

    (void)unused;
    for (size_t i = 0; good && i < folder.count; i++)
        good = is_hidden_path(folder.entries[i].name) || watch_base(folder.entries[i].path);
    folder_free(&folder);
    return good;
}

static struct base_settings base_settings(void)
{
    return (struct base_settings){.address = base_address,
                                  .testing = testing,
                                  .notice = notice,
                                  .budget = options_budget(),
                                  .has_option = true,
                                  .admit = admit_base};
}

static struct source *open_source(const char *address, bool seekable)
{
    struct source *source = watch_add(&watch, address) ? source_open(address) : NULL;

    if (!source || !seekable)
        return source;
    struct source *spool = spool_if_pipe(source, PIPE_MEMORY);
    source_close(source);
    return spool;
}

static bool finish_output(struct outfile *file, bool complete, const char *input,
                          struct source *base_contents)
{
    file->permissions = watch.permissions;
    file->permissions.keep_time = removing;
    return outfile_close(file, complete) &&
           (!removing || remove_input(&(struct removal){.input = input,
                                                        .output = output,
                                                        .input_is_packed = undo,
                                                        .base = base_contents,
                                                        .watch = &watch,
                                                        .budget = options_budget()}));
}

static bool unpack(const char *address, struct wpk_reader *reader)
{
    struct unpacking unpacking = {.budget = options_budget()};
    struct outfile file;
    uint64_t dropped = 0;

    if (!outfile_open(&file, output, force))
        return false;
    unpacking.sink = testing ? counting_sink(&dropped) : file.sink;
    bool good =
        (!reader->header.has_base || (unpacking.base = base_find(reader, base_settings()))) &&
        wpk_unpack(reader, &unpacking);
    good = finish_output(&file, good, address, unpacking.base);
    if (good && (reader->damaged || unpacking.lost.size))
        report_losses(reader, &unpacking.lost);
    buffer_free(&unpacking.lost);
    source_close(unpacking.base);
    return good;
}

static bool unpack_only(const char *address, struct wpk_reader *reader)
{
    struct base_settings settings = base_settings();
    struct outfile file;

    if (!*reader->header.folder)
        return fail("holds a file and not a folder; `partls -x` takes a part out of that");
    settings.on_demand = true;
    struct source *whole = base_open_original(reader, settings);
    struct source *tar = whole ? tar_of_only(whole, &only) : NULL;
    bool good = tar && outfile_open(&file, output, force);

    if (good) {
        progress_expect(tar->size);
        good = finish_output(
            &file, reader_drain(&(struct reader){.source = tar, .end = tar->size}, file.sink),
            address, NULL);
    }
    source_close(tar);
    source_close(whole);
    return good;
}

static bool read_packed(const char *address)
{
    struct source *packed = open_source(address, salvaging || only.count);
    struct wpk_reader reader;

    if (!packed)
        return false;
    progress_expect(only.count ? 0 : packed->size);
    bool good =
        wpk_reader_open(&reader, packed, salvaging) &&
        (stats ? wpk_print_parts(&reader) : (only.count ? unpack_only : unpack)(address, &reader));
    wpk_reader_close(&reader);
    source_close(packed);
    return good;
}

static bool print_estimate(const char *address, const struct packing *packing)
{
    struct estimate estimate;

    if (!wpk_estimate(packing, &estimate))
        return false;
    row_begin(address, NULL);
    row_count(estimate.bytes);
    row_count(estimate.packed);
    row_percent(estimate.packed, estimate.bytes);
    row_fraction(estimate_error_pct(estimate.error, estimate.bytes));
    row_end();
    return true;
}

static bool pack(const char *address, const struct packing *packing)
{
    struct outfile file;

    return outfile_open(&file, output, force) &&
           finish_output(&file, wpk_pack(packing, file.sink), address, base.contents);
}

static bool read_original(const char *address)
{
    char *folder = NULL;
    struct packing packing = {.base = base_address ? &base : NULL,
                              .watch = estimating ? NULL : &watch,
                              .budget = options_budget()};

    if (!is_folder(address))
        packing.source = open_source(address, true);
    else if ((packing.folder = folder = tar_top_name(address)))
        packing.source = folder_as_tar(
            address, folder,
            (struct folder_packing){.links = links, .excluded = excluded, .watch = &watch});
    bool good = packing.source && (estimating ? print_estimate : pack)(address, &packing);
    source_close(packing.source);
    free(folder);
    return good;
}

/* Takes ./logs/ for logs. */
static char *plain_pattern(char *pattern)
{
    while (ends_with(pattern, "/"))
        pattern[strlen(pattern) - 1] = '\0';
    return pattern + (starts_with(pattern, "./") ? strlen("./") : 0);
}

static void check_usage(void)
{
    options_exclude("stats", "decode decompress test estimate output");
    options_exclude("estimate", "decode decompress test output");
    options_exclude("output", "test stdout");
    options_exclude("rm", "keep salvage only exclude");
    options_exclude("only", "salvage test");
    options_exclude("exclude", "decode decompress test stats");
    options_exclude("links", "decode decompress test stats");
    if (only.count && !undo)
        usage_error("--only needs --decode");
    for (size_t i = 0; i < excluded.count; i++)
        excluded.items[i] = plain_pattern(excluded.items[i]);
    if (salvaging && !undo && !testing)
        usage_error("--salvage needs --decode or --test");
    if (removing && (!output || strcmp(output, "-") == 0))
        usage_error("--rm needs --output and a file");
    if (!stats && !estimating && !testing && options.operands.count > 1)
        usage_error("takes one file; to pack several, put them in a folder");
    if (!stats && !estimating && !testing && (!output || strcmp(output, "-") == 0))
        options_refuse_terminal(undo ? "give -s for a table"
                                     : "give -e for the size that it would have");
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    check_usage();
    if (stats || estimating) {
        rows_declare(stats ? SHARE_COLUMNS : "bytes packed ratio_pct error_pct");
        rows_start(ROWS_NAMED, NULL);
    }
    file_allow_lfs_pointers();
    watch = (struct watch){.output = output, .watches_folders = !excluded.count};

    bool is_packed = undo || testing || stats;
    bool ready = is_packed || !base_address || base_open(&base, base_address, base_settings());
    if (ready && removing && !is_packed && base_address && !base.name)
        ready = fail("is a pipe, which will be gone; --rm needs a base that can be read again");
    if (!ready)
        complain(base_address);
    for (size_t i = 0; ready && i < options.operands.count && !output_failed(); i++) {
        const char *address = options.operands.items[i];

        if ((removing && !removal_is_possible(address, output)) ||
            !(is_packed ? read_packed : read_original)(address))
            complain(address);
    }
    base_close(&base);
    watch_free(&watch);
    return process_finish();
}
