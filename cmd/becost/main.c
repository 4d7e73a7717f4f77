/* becost: what each compression backend charges for each input. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "codec/flags.h"
#include "commands.h"
#include "io/address.h"
#include "io/progress.h"
#include "sampled.h"
#include "tiles/tiling.h"

static struct strings names, tables;
static bool sum, list;
static uint64_t memory;
static double timeout = 600;
static struct tiling geometry = {.shape.maxval = 255, .tile = 16};
static struct backends backends;
static struct matrix_settings settings = {&backends, .repeats = 1};

static bool read_geometry(const char *address)
{
    struct source *source = source_open(address);
    uint8_t header[TILING_HEADER_SIZE];
    size_t size;
    bool good = source && source_read(source, 0, header, sizeof header, &size) &&
                tiling_read_header((struct span){header, size}, &geometry);

    source_close(source);
    return good || fail_reworded("gives no geometry: %s", error_cause());
}

static bool parse_geometry(const char *text)
{
    if (*text == '@')
        return read_geometry(text + 1);
    return shape_parse(text, &geometry.shape, &geometry.tile) &&
           ((shape_check(&geometry.shape) && geometry.tile && geometry.tile <= TILE_LIMIT) ||
            fail("is not within the limits of a tile stream"));
}

static const struct flag flags[] = {
    {"-b, --backends BACKENDS", "backends and sets, with commas between (study)", .words = &names},
    {"--codecs TABLE", "add its commands as backends: backend, encode, decode", .list = &tables},
    {"--timeout SECONDS", "how long such a command may run (600)", .real = &timeout},
    {"--repeat N", "take the best time of N", .integer = &settings.repeats, .min = 1, .max = 1000},
    {"--sum", "add all inputs up, into one row per backend", .set = &sum},
    {"--max-memory SIZE", "for backends that run at once (half the machine's)", .size = &memory,
     .min = 1},
    {"--geometry WxHxC[xTILE]", "of a bare tile stream, for our own coders; or @stream",
     .parse = parse_geometry},
    {"--list", "print the backends, their sets and library versions", .set = &list},
    {0},
};

static const struct tool tool = {
    .name = "becost",
    .purpose = "Compress each input with each backend, check the round trip, and print the costs.",
    .example = "becost -b fast,xz-6 model.bin | pickmin",
    .flags = flags,
    .shared = ESTIMATE_FLAGS,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

/* If -b names none of the commands, they all take part. */
static void add_commands(const struct backends *commands)
{
    char text[256];

    for (size_t i = 0; i < backends.count; i++)
        if (backends.items[i].codec == &codec_command)
            return;
    for (const struct backend *backend = commands->items;
         backend < commands->items + commands->count; backend++) {
        const struct command *command = backend->hint;

        if (!command->missing) {
            backends_add_one(&backends, backend);
            continue;
        }
        snprintf(text, sizeof text, "%s is skipped, since %.100s is not installed", backend->name,
                 command->missing);
        notice(NULL, text);
    }
}

static bool choose_backends(void)
{
    static struct backends commands;

    for (size_t i = 0; i < tables.count; i++)
        if (!commands_read(&commands, tables.items[i])) {
            complain(tables.items[i]);
            return false;
        }
    for (size_t i = 0; i < names.count; i++)
        if (backends_find(&commands, names.items[i]))
            backends_add_one(&backends, backends_find(&commands, names.items[i]));
        else if (!backends_add(&backends, names.items[i]))
            usage_error("%s", error_cause());
    if (!names.count && list)
        backends_add_all(&backends);
    else if (!names.count)
        backends_add(&backends, "study");
    add_commands(&commands);
    for (size_t i = 0; options_given("geometry") && i < backends.count; i++)
        if (backends.items[i].codec != &codec_command)
            backends.items[i].hint = &geometry;
    options_need_memory(!commands.count || list || commands_start(timeout));
    return true;
}

static void end_row(const struct backend *backend, const struct cost *cost, uint64_t bytes)
{
    row_text(backend->name);
    if (cost->failed) {
        row_missing(6);
    } else {
        row_count(cost->packed);
        row_percent(cost->packed, bytes);
        row_fraction((double)cost->encode_ns / 1e6);
        row_fraction((double)cost->decode_ns / 1e6);
        row_count(cost->decode_memory);
        row_count(backend->codec->dict_bytes);
    }
    row_text(cost->failed ? "FAILED" : "ok");
    if (estimate_settings.sample.size && cost->failed)
        row_missing(1);
    else if (estimate_settings.sample.size)
        row_fraction(estimate_error_pct(cost->error, bytes));
    row_end();
}

static bool is_sampled(const struct batch_entry *entry)
{
    return estimate_settings.sample.size && entry->extent.bytes > estimate_settings.sample.size;
}

static void measure_batch(const struct batch *batch, struct cost *costs)
{
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->entries[i].extent.input->source->seekable)
            progress_expect(batch->entries[i].extent.bytes);
    for (size_t first = 0, end; first < batch->count; first = MAX(end, first + 1)) {
        for (end = first; end < batch->count && !is_sampled(&batch->entries[end]);)
            end++;
        if (end > first)
            matrix_measure(&settings, &batch->entries[first], end - first, 1,
                           costs + first * backends.count);
        else
            sampled_measure(&settings, estimate_settings.sample, &batch->entries[first],
                            costs + first * backends.count);
    }
}

static void measure_inputs(void)
{
    static struct batch batch;
    static struct cost totals[MOST_BACKENDS];
    struct cost *costs = allocate(BATCH_SIZE * backends.count, sizeof *costs);
    uint64_t total_bytes = 0, extents = 0;

    options_need_memory(costs);
    while (batch_next(&batch)) {
        measure_batch(&batch, costs);
        for (size_t i = 0; i < batch.count; i++, extents++) {
            const struct extent *extent = &batch.entries[i].extent;

            total_bytes += extent->bytes;
            for (size_t j = 0; j < backends.count; j++) {
                cost_add(&totals[j], &costs[i * backends.count + j]);
                if (sum)
                    continue;
                extent_begin_row(extent);
                end_row(&backends.items[j], &costs[i * backends.count + j], extent->bytes);
            }
        }
    }
    for (size_t i = 0; sum && extents && i < backends.count; i++) {
        row_begin("(all)", NULL);
        row_missing(1);
        row_count(total_bytes);
        end_row(&backends.items[i], &totals[i], total_bytes);
    }
    free(costs);
}

static void print_list(void)
{
    char text[64];

    rows_declare("backend sets library version");
    rows_start(ROWS_PASSED, NULL);
    for (const struct backend *backend = backends.items; backend < backends.items + backends.count;
         backend++) {
        row_begin(NULL, NULL);
        row_text(backend->name);
        backend_sets(backend, text, sizeof text);
        row_text(text);
        row_text(backend->codec->library);
        backend->codec->version(text, sizeof text);
        row_text(text);
        row_end();
    }
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    estimate_flags_check();
    if (!(timeout > 0))
        usage_error("--timeout must be above 0");
    if (!choose_backends())
        return process_finish();
    if (list) {
        print_list();
        return process_finish();
    }
    settings.budget = options_budget();
    settings.budget.memory = memory ? memory : settings.budget.memory;
    extent_declare(options.window && !sum);
    rows_declare("backend packed ratio_pct enc_ms dec_ms dec_mem dict_bytes roundtrip");
    rows_declare(estimate_settings.sample.size ? "error_pct" : "");
    if (sum ? inputs_open() && rows_start(ROWS_NAMED, NULL) : carry_start_rows())
        measure_inputs();
    return process_finish();
}
