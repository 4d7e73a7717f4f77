/* paircost: whether two ranges are copies, by packing them apart and together. */
#include <math.h>

#include "backends/backends.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "overlap.h"
#include "pairs.h"

/* In percent. A copy saves 50, so a control under half of that has not been seen whole. */
enum { SEEN_FROM = 25, SHARED_OVER = 10 };

static char *name = "zstd-9-ldm";
static int pairs = 100;

static const struct flag flags[] = {
    {"-b, --backend BACKEND", "the compressor (zstd-9-ldm)", .text = &name},
    {"--pairs N", "with -r, at most this many pairs (100)", .integer = &pairs, .min = 1,
     .max = PAIR_LIMIT},
    {0},
};

static const struct tool tool = {
    .name = "paircost",
    .purpose = "Pack two inputs apart and together, to see whether they share content.",
    .example = "winent model.bin | paircost -r - --pairs 5",
    .operands = "file file | -r TABLE [file]",
    .flags = flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

static struct backend backend;
static bool named_parts;

static double saved_pct(uint64_t separate, uint64_t joint)
{
    return 100 * ((double)separate - (double)joint) / (double)separate;
}

/* Among long runs a backend may miss a copy that is well within its reach, since a nearby match is
 * always at hand. Then the bytes themselves are compared; a saving is half of what is shared. */
static bool judge(const struct member *a, const struct member *b, double saved, double control,
                  const char **verdict)
{
    struct reader first = member_reader(a), second = member_reader(b);
    uint64_t both = a->extent.bytes + b->extent.bytes, shared;

    if (control < SEEN_FROM) {
        *verdict = "blind";
        if (a->extent.bytes > backend.codec->encode_cost(&backend, both).reach)
            return true;
        if (!overlap_count(&first, &second, &shared))
            return false;
        saved = 100 * (double)shared / (double)both;
    }
    *verdict = saved > SHARED_OVER ? "shared" : "distinct";
    return true;
}

static bool print_pair(const struct member *a, const struct member *b, uint64_t joint)
{
    bool empty = !a->extent.bytes || !b->extent.bytes;
    double saved = empty ? NAN : saved_pct(a->alone + b->alone, joint);
    double control = empty ? NAN : saved_pct(2 * a->alone, a->doubled);
    const char *verdict = NULL;

    if (!empty && !judge(a, b, saved, control, &verdict))
        return false;

    extent_begin_row(&a->extent);
    row_text(b->input->source->path);
    row_count(b->extent.offset);
    row_count(b->extent.bytes);
    row_text(backend.name);
    row_count(a->alone + b->alone);
    row_count(joint);
    row_fraction(saved);
    row_fraction(control);
    row_text(verdict);
    if (named_parts)
        row_text(input_text(b->input, "part"));
    row_end();
    return true;
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    if (!backend_named(name, &backend))
        usage_error("%s", error_cause());
    if (options.window || (!options.ranges && options.operands.count != 2))
        usage_error("give two files, or -r and a table; for windows, winent makes one");
    extent_declare(false);
    rows_declare("name_b offset_b bytes_b backend separate joint saved_pct self_saved_pct verdict");
    if (!inputs_open())
        return process_finish();
    named_parts = strings_find(inputs_columns(), "part") >= 0;
    if (named_parts)
        rows_declare("part_b");
    if (carry_write_header())
        pairs_run(&backend, (size_t)pairs, print_pair);
    return process_finish();
}
