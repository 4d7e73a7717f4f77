/* quantcost: what a narrower type saves, and what it costs in error. */
#include <math.h>

#include "base/dtype.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "stats/dims.h"
#include "stats/roles.h"
#include "tensors.h"

static int dtype = -1;
static uint64_t row;
static struct strings names;
static bool weights, norm;

static const struct flag flags[] = {
    {"-t, --dtype f16|bf16|f32|f64", "the type of the values (a range's dtype)", .choice = &dtype},
    {"-f, --formats FORMATS", "keep,f32,f16,bf16,f8_e4m3,i8,i8-row,q8_0,q4_0 (the narrower)",
     .words = &names},
    {"--row N", "the values in a row, for i8-row (from a range's shape)", .size = &row, .min = 1},
    {"--weights", "give each tensor only the formats that runtimes can use", .set = &weights},
    {"--norm", "append the Euclidean norm of the values", .set = &norm},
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

/* What a part is decides how few bits per value --weights allows it. */
enum { ANY_BITS = 0, EMBEDDING_BITS = 8, ONLY_KEEP = 65 };

static unsigned least_bits(const struct input *input)
{
    const char *part = input_text(input, "part"), *aliases = input_text(input, "aliases");
    const char *container = input_cell(input, "container");

    if (!weights)
        return ANY_BITS;
    part = part ? part : "";
    if (*part == '(' || role_is_vector(input_cell(input, "shape")) ||
        role_is_optimizer_state(part) ||
        role_is_never_quantized(part, container && ends_with(container, "gguf")))
        return ONLY_KEEP;
    return role_is_embedding(part) || (aliases && role_is_embedding(aliases)) ? EMBEDDING_BITS
                                                                              : ANY_BITS;
}

static bool is_listed(const struct tensor *tensor, enum format format, unsigned least)
{
    unsigned bits = formats[format].bits;

    return format == KEEP || (bits >= least && (names.count || bits < 8 * tensor->type->width));
}

/* ggml's blocks never span rows. `first` is the place of the first value in the whole input. */
static bool has_whole_blocks(const struct tensor *tensor, uint64_t first)
{
    const struct input *input = tensor->input;
    const char *cell = input_cell(input, "shape");
    struct dims shape;

    if (tensor->count % QUANT_BLOCK)
        return false;
    if (!dims_parse(cell, &shape) ||
        shape_values(cell) != (input->end - input->offset) / tensor->type->width)
        return true;
    return shape.rank && shape.sizes[shape.rank - 1] % QUANT_BLOCK == 0 && first % QUANT_BLOCK == 0;
}

/* With strides, neighbours in the file are not neighbours in the tensor. */
static bool applies(const struct tensor *tensor, enum format format, uint64_t first)
{
    enum scaling scaling = formats[format].scaling;

    if (scaling != BY_ROW && scaling != BY_BLOCK)
        return true;
    if (input_cell(tensor->input, "strides"))
        return false;
    return scaling == BY_BLOCK
               ? has_whole_blocks(tensor, first)
               : tensor->row && tensor->row != UINT64_MAX && tensor->count % tensor->row == 0;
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
        return fail_reworded("the phase '%.40s' %s", cell, error_cause());
    phase = MIN((phase % width + width - (extent->offset - extent->input->offset) % width) % width,
                extent->bytes);
    tensor->offset = entry->stored.offset + phase;
    tensor->count = (extent->bytes - phase) / width;
    tensor->row = row ? row : shape_values(shape) == tensor->count ? shape_row(shape) : 0;
    uint64_t first = (extent->offset + phase - extent->input->offset) / width;
    tensor->wants_norm = norm;
    unsigned least = least_bits(extent->input);
    for (size_t i = 0; i < chosen_count; i++) {
        enum format format = chosen[i];

        tensor->listed[format] = is_listed(tensor, format, least);
        tensor->wanted[format] = tensor->listed[format] && applies(tensor, format, first);
    }
    return true;
}

/* The holes of a view are not written again, and bytes that are no whole value stay as they are. */
static uint64_t packed_size(const struct tensor *tensor, enum format format, uint64_t bytes)
{
    const struct format_facts *facts = &formats[format];
    const struct input *input = tensor->input;

    if (format == KEEP)
        return bytes;
    uint64_t used = input_cell(input, "strides") && bytes == input->end - input->offset
                        ? MIN(shape_values(input_cell(input, "shape")), tensor->count)
                        : tensor->count;
    uint64_t scales = facts->scaling == BY_ROW     ? tensor->count / tensor->row
                      : facts->scaling == BY_BLOCK ? tensor->count / QUANT_BLOCK
                                                   : 1;

    return bytes - tensor->count * tensor->type->width + used * facts->bits / 8 +
           scales * facts->scale_bytes;
}

static bool has_figures(const struct tensor *tensor, enum format format)
{
    return format == KEEP ||
           (tensor->wanted[format] && isfinite(tensor->outcomes[format].squares) &&
            !(formats[format].scaling && tensor->has_specials));
}

static void print_row(const struct extent *extent, const struct tensor *tensor, enum format format)
{
    struct outcome outcome = format == KEEP ? (struct outcome){0} : tensor->outcomes[format];

    extent_begin_row(extent);
    row_text(tensor->type ? tensor->type->name : input_cell(extent->input, "dtype"));
    row_text(formats[format].name);
    if (!has_figures(tensor, format)) {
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
    if (norm)
        row_significant(tensor->type ? tensor->norm : NAN);
    row_end();
}

/* Under --weights every tensor gets a row that can win, so that no plan loses one. */
static void print_rows(const struct extent *extent, const struct tensor *tensor)
{
    bool can_win = false;

    for (size_t i = 0; i < chosen_count; i++)
        can_win |= tensor->listed[chosen[i]] && has_figures(tensor, chosen[i]);
    if (!tensor->type || (weights && !can_win))
        print_row(extent, tensor, KEEP);
    for (size_t i = 0; i < chosen_count; i++)
        if (tensor->listed[chosen[i]])
            print_row(extent, tensor, chosen[i]);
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
    for (size_t i = 0; i < batch->count; i++)
        if (!tensors[i].failed)
            print_rows(&batch->entries[i].extent, &tensors[i]);
}

int main(int argc, char **argv)
{
    static struct batch batch;

    options_parse(&tool, argc, argv);
    if (dtype < 0 && !options.ranges)
        usage_error("a plain file needs -t, the type of its values; or give -r the rows of partls");
    if (weights && !options.ranges)
        usage_error("--weights needs -r, with the rows of partls -R");
    choose_formats();
    extent_declare(options.window);
    rows_declare("dtype format packed ratio_pct rms_pct max_error exact");
    rows_declare(norm ? "norm" : "");
    if (carry_start_rows())
        while (batch_next(&batch))
            measure_batch(&batch);
    return process_finish();
}
