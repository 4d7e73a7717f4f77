/* quantcost: what a narrower type saves, and what it costs in error. */
#include <math.h>

#include "base/dtype.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "tensors.h"

static int dtype = -1;
static uint64_t row;
static struct strings names;

static const struct flag flags[] = {
    {"-t, --dtype f16|bf16|f32|f64", "the type of the values (a range's dtype)", .choice = &dtype},
    {"-f, --formats FORMATS", "keep,f32,f16,bf16,f8_e4m3,i8,i8-row,q8_0,q4_0 (the narrower)",
     .words = &names},
    {"--row N", "the values in a row, for i8-row (from a range's shape)", .size = &row, .min = 1},
    {0},
};

static const struct tool tool = {
    .name = "quantcost",
    .purpose = "Print the size and the error of each input's floats in narrower formats.",
    .example = "partls -R model.safetensors | quantcost -r - -f keep,i8-row,q4_0",
    .flags = flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

static enum format chosen[FORMATS];
static size_t chosen_count;

static void choose_formats(void)
{
    for (size_t i = 0; i < names.count; i++) {
        enum format format = 0;

        while (format < FORMATS && strcmp(formats[format].name, names.items[i]) != 0)
            format++;
        if (format == FORMATS)
            usage_error(
                "--formats: '%s' is not one of keep, f32, f16, bf16, f8_e4m3, i8, i8-row, q8_0 and q4_0",
                names.items[i]);
        if (strings_find(&names, names.items[i]) == (int)i)
            chosen[chosen_count++] = format;
    }
    for (; !names.count && chosen_count < FORMATS; chosen_count++)
        chosen[chosen_count] = (enum format)chosen_count;
}

static const struct float_type *type_of(const struct input *input)
{
    const char *name = input_cell(input, "dtype");
    const struct float_type *type = dtype >= 0 ? &float_types[dtype]
                                    : name     ? float_type_named(name)
                                               : NULL;

    return type && type->width > 1 && input_is_plain(input) ? type : NULL;
}

static bool is_listed(const struct tensor *tensor, enum format format)
{
    return names.count || formats[format].bits < 8 * tensor->type->width;
}

static bool applies(const struct tensor *tensor, enum format format)
{
    return formats[format].scaling == BY_ROW
               ? tensor->row && tensor->row != UINT64_MAX && tensor->count % tensor->row == 0
           : formats[format].scaling == BY_BLOCK ? tensor->count % QUANT_BLOCK == 0
                                                 : true;
}

/* The values run on from window to window. */
static bool plan_tensor(const struct batch_entry *entry, struct tensor *tensor)
{
    const struct extent *extent = &entry->extent;
    const char *cell = input_cell(extent->input, "phase"),
               *shape = input_cell(extent->input, "shape");
    uint64_t phase = 0;

    *tensor =
        (struct tensor){extent->input, type_of(extent->input), .source = entry->stored.source};
    if (!tensor->type)
        return true;
    size_t width = tensor->type->width;
    if (cell && dtype < 0 && !number_parse_size(cell, &phase))
        return fail("the phase '%.40s' %s", cell, error_cause());
    phase = MIN((phase % width + width - (extent->offset - extent->input->offset) % width) % width,
                extent->bytes);
    tensor->offset = entry->stored.offset + phase;
    tensor->count = (extent->bytes - phase) / width;
    tensor->row = row ? row : shape_values(shape) == tensor->count ? shape_row(shape) : 0;
    for (size_t i = 0; i < chosen_count; i++)
        tensor->wanted[chosen[i]] = is_listed(tensor, chosen[i]) && applies(tensor, chosen[i]);
    return true;
}

/* Bytes that are no whole value stay as they are. */
static uint64_t packed_size(const struct tensor *tensor, enum format format, uint64_t bytes)
{
    const struct format_facts *facts = &formats[format];
    uint64_t scales = facts->scaling == BY_ROW     ? tensor->count / tensor->row
                      : facts->scaling == BY_BLOCK ? tensor->count / QUANT_BLOCK
                                                   : 1;

    return format == KEEP ? bytes
                          : bytes - tensor->count * tensor->type->width +
                                tensor->count * facts->bits / 8 + scales * facts->scale_bytes;
}

static void print_row(const struct extent *extent, const struct tensor *tensor, enum format format)
{
    struct outcome outcome = format == KEEP ? (struct outcome){0} : tensor->outcomes[format];

    extent_begin_row(extent);
    row_text(tensor->type ? tensor->type->name : input_cell(extent->input, "dtype"));
    row_text(formats[format].name);
    if (format != KEEP && (!tensor->wanted[format] || !isfinite(outcome.squares) ||
                           (formats[format].scaling && tensor->has_specials))) {
        row_missing(5);
    } else {
        uint64_t packed = packed_size(tensor, format, extent->bytes);

        row_count(packed);
        row_percent(packed, extent->bytes);
        row_bits(outcome.squares > 0 ? 100 * sqrt(outcome.squares / tensor->outcomes[KEEP].squares)
                                     : 0);
        row_significant(outcome.worst);
        row_text(outcome.changed ? "no" : "yes");
    }
    row_end();
}

static void measure_batch(const struct batch *batch)
{
    static struct tensor tensors[BATCH_SIZE];

    for (size_t i = 0; i < batch->count; i++)
        if (!plan_tensor(&batch->entries[i], &tensors[i])) {
            complain(tensors[i].input->source->path);
            tensors[i] = (struct tensor){.failed = true};
        }
    tensors_measure(tensors, batch->count, options.jobs);
    for (size_t i = 0; i < batch->count; i++) {
        if (!tensors[i].failed && !tensors[i].type)
            print_row(&batch->entries[i].extent, &tensors[i], KEEP);
        for (size_t j = 0; !tensors[i].failed && tensors[i].type && j < chosen_count; j++)
            if (is_listed(&tensors[i], chosen[j]))
                print_row(&batch->entries[i].extent, &tensors[i], chosen[j]);
    }
}

int main(int argc, char **argv)
{
    static struct batch batch;

    options_parse(&tool, argc, argv);
    if (dtype < 0 && !options.ranges)
        usage_error("a plain file needs -t, the type of its values; or give -r the rows of partls");
    choose_formats();
    extent_declare(options.window);
    rows_declare("dtype format packed ratio_pct rms_pct max_error exact");
    if (carry_start_rows())
        while (batch_next(&batch))
            measure_batch(&batch);
    return process_finish();
}
