/* fp16split: what each byte of a float costs, or the bytes regrouped by lane. */
#include <string.h>

#include "cli/measure.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "planes.h"
#include "stats/floats.h"

enum { AUTO = -1 };

static int dtype = -1, phase = AUTO, emit = PLANES_ALL;
static bool phase_given, fields, undo;

static bool parse_phase(const char *text)
{
    phase_given = true;
    phase = options_choice("auto|0|1|2|3|4|5|6|7", text) - 1;
    return phase >= AUTO || fail("is not auto or a number from 0 to 7");
}

static const struct flag flags[] = {
    {"-t, --dtype " FLOAT_NAMES, "type of the values (the range's, or f16)", .choice = &dtype},
    {"--phase N", "bytes before the first whole value, or auto", .parse = parse_phase},
    {"--fields", "append the entropy of sign, exponent and mantissa", .set = &fields},
    {"--emit " PLANES_NAMES, "write those bytes instead of a table", .choice = &emit},
    {"-d, --decode", "undo --emit planes", .set = &undo},
    {0},
};

static const struct tool tool = {
    .name = "fp16split",
    .purpose = "Print the entropy of the high and the low bytes of little-endian floats.",
    .example = "fp16split -t bf16 -w 1M model.bin",
    .flags = flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

/* NULL for a range that does not hold floats. */
static const struct float_type *type_of(const struct input *input)
{
    const char *name = dtype < 0 ? input_cell(input, "dtype") : NULL;
    if (name && !input_is_plain(input))
        return NULL;
    return name ? float_type_named(name) : &float_types[MAX(dtype, 0)];
}

/* The phase at the start of the input, or AUTO. */
static bool phase_of(const struct input *input, const struct float_type *type, int *result)
{
    const char *cell = phase_given ? NULL : input_cell(input, "phase");
    struct number number = number_of_size(0);

    if (cell && (!number_parse(cell, false, &number) || !number.whole || number.value < 0 ||
                 number.value > 7))
        return fail("a range's phase, '%s', is not a number from 0 to 7", cell);
    *result = !phase_given && (cell || input_cell(input, "dtype")) ? (int)number.value : phase;
    return *result < (int)type->width ||
           fail("phase %d is not within a value of %s, which has %zu bytes", *result, type->name,
                type->width);
}

static bool count(const struct input *input, struct span bytes, void *tally)
{
    float_tally_count(tally, type_of(input), fields, bytes);
    return true;
}

static void merge(void *tally, const void *next)
{
    float_tally_merge(tally, next);
}

static bool report(const struct extent *extent, void *item)
{
    struct float_tally *tally = item;
    const struct float_type *type = tally->type;
    struct histogram total = float_tally_total(tally);
    size_t row_phase = 0;
    int fixed;

    if (type) {
        if (!phase_of(extent->input, type, &fixed))
            return false;
        /* The values run on from window to window. */
        row_phase = fixed == AUTO
                        ? float_tally_phase(tally)
                        : ((size_t)fixed + extent->input->offset - extent->offset) % type->width;
    }
    struct float_costs costs = float_tally_costs(tally, row_phase);
    extent_begin_row(extent);
    row_text(type ? type->name : input_cell(extent->input, "dtype"));
    if (type)
        row_count(row_phase);
    else
        row_missing(1);
    row_bits(histogram_entropy(&total));
    row_percent(total.counts[0], extent->bytes);
    row_bits(costs.hi);
    row_bits(costs.lo);
    row_fraction(costs.mean * 100 / 8);
    row_bits(8 - costs.mean);
    if (fields) {
        row_bits(costs.sign);
        row_bits(costs.exponent);
        row_bits(costs.mantissa);
    }
    row_end();
    return true;
}

static bool write_lanes(const struct input *input, struct reader *reader)
{
    const struct float_type *type = type_of(input);
    int fixed = 0;

    return (!type || phase_of(input, type, &fixed)) &&
           planes_write(reader, undo ? PLANES_UNDO : (enum planes_form)emit, type ? type->width : 0,
                        (size_t)MAX(fixed, 0), standard_output);
}

static int emit_bytes(void)
{
    options_exclude("emit", "window fields name label");
    options_exclude("decode", "window fields name label skip");
    if (undo && emit != PLANES_ALL)
        usage_error("only --emit planes can be undone");
    if (phase_given && phase == AUTO)
        usage_error("--emit needs a fixed --phase; the table shows which one auto finds");
    if (emit == PLANES_ALL && options.operands.count > 1)
        usage_error("--emit planes takes one file at a time, since -d could not separate several");
    options_refuse_terminal("leave out --emit and -d for a table");
    if (inputs_open())
        inputs_each(write_lanes);
    return process_finish();
}

int main(int argc, char **argv)
{
    int unused;

    options_parse(&tool, argc, argv);
    if ((dtype >= 0 || !options.ranges) &&
        !phase_of(&(struct input){0}, &float_types[MAX(dtype, 0)], &unused))
        usage_error("%s", error_cause());
    if (options_given("emit decode"))
        return emit_bytes();
    extent_declare(options.window);
    rows_declare("dtype phase entropy zero_pct hi_entropy lo_entropy floor_pct slack_bits");
    if (fields)
        rows_declare("sign_entropy exp_entropy man_entropy");
    return measure_run(
        &(struct measure){float_tally_size(fields), count, .merge = merge, .report = report});
}
