/* becost: what each compression backend charges for each input. */
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "matrix.h"
#include "tiles/tiling.h"

static struct strings names;
static bool sum, list;
static uint64_t memory;
static struct tiling geometry = {.shape.maxval = 255, .tile = 16};

static bool parse_geometry(const char *text)
{
    return shape_parse(text, &geometry.shape, &geometry.tile) &&
           ((shape_check(&geometry.shape) && geometry.tile && geometry.tile <= TILE_LIMIT) ||
            fail("is not within the limits of a tile stream"));
}

static const struct flag flags[] = {
    {"-b, --backends BACKENDS", "backends and sets, with commas between (study)", .words = &names},
    {"--sum", "add all inputs up, into one row a backend", .set = &sum},
    {"--max-memory SIZE", "for backends that run at once (half the machine's)", .size = &memory,
     .min = 1},
    {"--geometry WxHxC[xTILE]", "of a bare tile stream, for our own coders",
     .parse = parse_geometry},
    {"--list", "print the backends, their sets and library versions", .set = &list},
    {0},
};

static const struct tool tool = {
    .name = "becost",
    .purpose = "Compress each input with each backend, check the round trip, and print the costs.",
    .example = "becost -b fast,xz-6 model.bin | pickmin -B zlib-6",
    .flags = flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

static struct backends backends;
static struct cost totals[MOST_BACKENDS];
static uint64_t total_bytes, total_extents;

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
    row_end();
}

static void print_costs(const struct extent *extent, const struct cost *costs)
{
    for (size_t i = 0; i < backends.count; i++) {
        extent_begin_row(extent);
        end_row(&backends.items[i], &costs[i], extent->bytes);
    }
}

static void add_costs(const struct extent *extent, const struct cost *costs)
{
    total_extents++;
    total_bytes += extent->bytes;
    for (size_t i = 0; i < backends.count; i++)
        cost_add(&totals[i], &costs[i]);
}

static void print_totals(void)
{
    for (size_t i = 0; total_extents && i < backends.count; i++) {
        row_begin("(all)", NULL);
        row_missing(1);
        row_count(total_bytes);
        end_row(&backends.items[i], &totals[i], total_bytes);
    }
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
    if (!backends_add_each(&backends, &names))
        usage_error("%s", error_cause());
    if (!names.count && list)
        backends_add_all(&backends);
    else if (!names.count)
        backends_add(&backends, "study");
    for (size_t i = 0; options_given("geometry") && i < backends.count; i++)
        backends.items[i].hint = &geometry;
    if (list) {
        print_list();
        return process_finish();
    }
    struct budget budget = options_budget();
    budget.memory = memory ? memory : budget.memory;
    extent_declare(options.window && !sum);
    rows_declare("backend packed ratio_pct enc_ms dec_ms dec_mem dict_bytes roundtrip");
    if (sum ? inputs_open() && rows_start(ROWS_NAMED, NULL) : carry_start_rows())
        matrix_run(&backends, budget, sum ? add_costs : print_costs);
    print_totals();
    return process_finish();
}
