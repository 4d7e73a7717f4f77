/* tilepack: an image as a .tpk file, the image back from one, or what one holds. */
#include "base/machine.h"
#include "cli/outfile.h"
#include "cli/process.h"
#include "cli/row.h"
#include "image/flags.h"
#include "io/address.h"
#include "io/folder.h"
#include "io/progress.h"
#include "job.h"

static struct job job = {.options = {.planar = ANY, .color = ANY}};
static struct strings backends;
static char *output;
static int profile;
static bool undo, testing, stats, mapping, png;

static const struct flag flags[] = {
    {"-p, --profile " PROFILE_NAMES, "quick both ways, quick to decode, or smallest (fast)",
     .choice = &profile},
    {"--strip", "keep only a PNG's pixels", .set = &job.strips},
    {"--metadata", "keep its palette, frames and ancillary chunks too (the default)",
     .clear = &job.strips},
    {"-o, --output FILE", "write this file, or for a folder this folder", .text = &output},
    {"-f, --force", "replace an output file that exists", .set = &job.force},
    {"-b, --backends BACKENDS", "try only these, with commas between", .words = &backends},
    {"--layout " TPK_LAYOUT_NAMES, "try only this layout", .choice = &job.options.planar},
    {"-c, --color " COLOR_NAMES, "try only this colour transform", .choice = &job.options.color},
    {"--max-memory SIZE", "the most that decoding may need (the machine's)",
     .size = &job.options.memory, .min = 1},
    {"-d, --decode", "restore the image, as Netpbm", .set = &undo},
    {"--png", "with -d, as PNG", .set = &png},
    {"-t, --test", "decode a packed file, and write nothing", .set = &testing},
    {"--map", "print the bits that each tile would take", .set = &mapping},
    {"-s, --stats", "check a packed file and print what it holds", .set = &stats},
    {0},
};

static const struct tool tool = {
    .name = "tilepack",
    .purpose = "Pack a PNG or Netpbm image without loss, or unpack it.",
    .example = "tilepack shot.png | tilepack -s",
    .flags = flags,
    .shared = image_flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static void read_packing_options(void)
{
    struct tpk_options *packing = &job.options;

    packing->profile = (enum profile)profile;
    if (packing->profile == PROFILE_FAST && options_given("backends layout color")) {
        if (options_given("profile"))
            usage_error(
                "-p fast has its own coder, so it takes no --backends, --layout or --color");
        packing->profile = PROFILE_BALANCED;
    }
    if (!backends_add_each(&packing->backends, &backends) || !tpk_check_options(packing))
        usage_error("%s", error_cause());
    if (mapping && !tpk_tries_mix(packing))
        usage_error("--map: fast, zlib, zstd and brotli cannot tell the bits of a tile; "
                    "give -p maximum or -b mix");
    if (image_options.bare)
        usage_error("--bare goes with -d; a .tpk file always has its header");
}

static void read_options(void)
{
    image_options_check();
    options_exclude("decode", "stats profile backends layout color raw strip metadata");
    options_exclude("test",
                    "stats map profile backends layout color raw strip metadata output png bare");
    options_exclude("stats",
                    "profile backends layout color raw bare max-memory strip metadata output");
    options_exclude("map", "decode stats output");
    options_exclude("png", "bare");
    if (png && !undo)
        usage_error("--png goes with -d");
    if (output && !*output)
        usage_error("--output: the name is empty");
    job.action = testing   ? ACTION_TEST
                 : undo    ? ACTION_UNPACK
                 : stats   ? ACTION_STATS
                 : mapping ? ACTION_MAP
                           : ACTION_PACK;
    job.output.layout = png ? LAYOUT_PNG : image_options.bare ? LAYOUT_BARE : LAYOUT_NETPBM;
    job.options.budget = options_budget();
    if (!job.options.memory)
        job.options.memory = job_reads_images(&job) ? UINT64_MAX : machine_memory();
    if (job_reads_images(&job))
        read_packing_options();
}

static bool run_input(const char *address)
{
    if (is_folder(address))
        return fail("is a folder; -o must name a folder for its results");
    struct reader reader = {.source = source_open(address)};

    if (!reader.source)
        return false;
    progress_expect(reader.end = reader.source->size);
    bool good = reader_allocate(&reader, READER_BLOCK) && job_run(&job, &reader);
    reader_free(&reader);
    source_close(reader.source);
    return good;
}

/* Returns whether all went well. */
static bool run_operands(void)
{
    bool whole = true;

    for (size_t i = 0; i < options.operands.count && !output_failed(); i++) {
        const char *address = options.operands.items[i];

        if (is_folder(address) && job.action != ACTION_PACK && job.action != ACTION_UNPACK) {
            job_run_folder(&job, address, NULL);
        } else if (!run_input(address)) {
            complain(address);
            whole = false;
        }
    }
    return whole;
}

/* All operands go into one output, one after another. */
static void write_output(struct watch *watch)
{
    struct outfile file;

    for (size_t i = 0; i < options.operands.count; i++)
        if (!watch_add(watch, options.operands.items[i])) {
            complain(options.operands.items[i]);
            return;
        }
    if (!outfile_open(&file, output, job.force)) {
        complain(NULL);
        return;
    }
    file.permissions = watch->permissions;
    job_set_output(&job, output, file.sink);
    bool whole = run_operands();
    if (!outfile_close(&file, whole && watch_check(watch)) && whole)
        complain(NULL);
}

static void write_folder(const char *folder)
{
    if (options.operands.count > 1 || image_options.raw.width)
        usage_error("a folder goes with no other operand, and not with --raw");
    job_run_folder(&job, folder, output);
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    read_options();
    if (stats || mapping) {
        rows_declare(stats ? "width height channels backend layout packed dec_mem"
                           : "x y width height bits");
        rows_start(ROWS_NAMED, NULL);
    }
    const char *folder = NULL;
    for (size_t i = 0; output && strcmp(output, "-") != 0 && i < options.operands.count; i++)
        folder = is_folder(options.operands.items[i]) ? options.operands.items[i] : folder;

    if (stats || mapping || testing) {
        run_operands();
    } else if (folder) {
        write_folder(folder);
    } else {
        struct watch watch = {.output = output};

        if (!output || strcmp(output, "-") == 0)
            options_refuse_terminal(undo ? "give -o, or -s for a table"
                                         : "give -o, or pipe them to tilepack -s for a table");
        write_output(&watch);
        watch_free(&watch);
    }
    return process_finish();
}
