/* partfind: a model's tensors inside a compiled file. The method is seed and extend:
 *
 *     index.c            samples the keys of the model's tensors
 *     search/seeds.c     finds those keys in the file
 *     search/whole.c     claims the tensors that lie in one piece around a seed
 *     search/extend.c    follows the other seeds to the edges of their pieces
 *     search/overlaps.c  settles rival claims
 *     search/padding.c   gives each tensor its zeros
 *     cover.c            names what is left */
#include <stdio.h>
#include <stdlib.h>

#include "cli/carry.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "cover.h"
#include "io/spool.h"

enum { PIPE_MEMORY = 2 << 20, INDEX_MEMORY = 32 << 20 };

static struct strings sources;
static bool summarize;

static const struct flag flags[] = {
    {"--source MODEL", "the model that was compiled; repeatable", .list = &sources},
    {"-s, --summary", "one row per tensor of the source, found or not", .set = &summarize},
    {0},
};

static const struct tool tool = {
    .name = "partfind",
    .purpose = "Find a model's tensors in a compiled file, however they are tiled or padded.",
    .example = "partfind --source source.safetensors context.bin | sumby --fold | tabfmt",
    .flags = flags,
    .common = FLAGS_EXTENTS | FLAGS_ROWS | FLAGS_JOBS,
};

static struct model model;
static struct index key_index;

/* For each tensor. */
static struct total {
    uint64_t bytes[TYPES], zeros[TYPES]; /* in the current input */
    uint64_t values;                     /* in all inputs, padding included */
} * totals;

static void print_stretch(void *context, const struct stretch *stretch)
{
    const struct input *input = context;
    char class[32];

    if (stretch->type) {
        struct total *total = &totals[stretch->tensor];

        total->bytes[stretch->type - value_types] += stretch->bytes;
        total->zeros[stretch->type - value_types] += stretch->zeros;
        total->values += stretch->bytes / stretch->type->width;
    }
    if (summarize)
        return;
    snprintf(class, sizeof class, "(%s)", content_classes[stretch->content].name);
    carry_begin_row(input, input->offset + stretch->offset, stretch->bytes);
    row_text(stretch->type ? model_tensor(&model, stretch->tensor)->name : class);
    row_count(input->offset + stretch->offset);
    row_count(stretch->bytes);
    row_text(stretch->type ? stretch->type->name : NULL);
    row_percent(stretch->zeros, stretch->bytes);
    row_end();
}

/* `type` is NULL for a tensor that is not found. */
static void print_tensor(const struct input *input, size_t number, const struct value_type *type)
{
    const struct tensor *tensor = model_tensor(&model, number);
    const struct total *total = &totals[tensor->original];
    bool is_copy = tensor->original != number;
    uint64_t bytes = type ? total->bytes[type - value_types] : 0;
    uint64_t dense = type ? tensor->values * type->width : tensor->bytes;

    carry_begin_row(input, UNBOUNDED, UNBOUNDED);
    row_text(tensor->name);
    row_text(tensor->shape);
    row_count(tensor->values);
    row_text(type ? type->name : tensor->dtype);
    row_count(dense);
    row_count(is_copy ? 0 : bytes);
    row_fraction(bytes && !is_copy ? (double)bytes / (double)dense : 0);
    row_percent(type ? total->zeros[type - value_types] : 0, is_copy ? 0 : bytes);
    row_text(is_copy ? model_tensor(&model, tensor->original)->name : NULL);
    row_end();
}

static void print_summary(const struct input *input)
{
    for (size_t i = 0; i < model.count; i++) {
        const struct total *total = &totals[model_tensor(&model, i)->original];
        bool found = false;

        for (size_t type = 0; type < TYPES; type++)
            if (total->bytes[type]) {
                print_tensor(input, i, &value_types[type]);
                found = true;
            }
        if (!found)
            print_tensor(input, i, NULL);
    }
}

/* These cells of partls are not true of a stretch. The first would let partcat take it for a tensor
 * in row-major order. */
static void forget_cells(struct input *input)
{
    static const char *const columns[] = {"shape", "strides",  "aliases", "values",
                                          "phase", "unpacked", "packed"};

    for (size_t i = 0; input->cells && i < LENGTH(columns); i++) {
        int place = strings_find(inputs_columns(), columns[i]);

        if (place >= 0)
            input->cells[place] = "NA";
    }
}

static bool print_input(struct input *input)
{
    struct source *spool = spool_create(PIPE_MEMORY);
    struct search search = {0};
    struct stored stored;

    forget_cells(input);
    for (size_t i = 0; summarize && i < model.count; i++)
        totals[i] = (struct total){.values = totals[i].values};
    bool good = spool && input_store(input, input->offset, input->end, spool, &stored) &&
                search_input(&search, &model, &key_index, &stored, options.jobs) &&
                cover_input(&search, &stored, print_stretch, input);
    if (good && summarize)
        print_summary(input);
    search_free(&search);
    source_close(spool);
    return good;
}

static void note_if_little_found(void)
{
    double all = 0, found = 0;
    char text[256];

    for (size_t i = 0; i < model.count; i++) {
        const struct tensor *tensor = model_tensor(&model, i);

        all += (double)tensor->values;
        found += (double)MIN(tensor->values, totals[tensor->original].values);
    }
    snprintf(text, sizeof text,
             "only %d%% of the source's values were found; the compiler may have quantized, folded "
             "or compressed them, or read another model",
             (int)(100 * found / MAX(all, 1)));
    if (2 * found < all)
        notice(NULL, text);
}

static bool read_model(void)
{
    for (size_t i = 0; i < sources.count; i++)
        if (!model_add_source(&model, sources.items[i])) {
            complain(sources.items[i]);
            return false;
        }
    if ((totals = allocate(model.count, sizeof *totals)) &&
        index_build(&key_index, &model, (struct budget){options.jobs, INDEX_MEMORY}))
        return true;
    complain(NULL);
    return false;
}

int main(int argc, char **argv)
{
    bool searched = false;

    options_parse(&tool, argc, argv);
    if (!sources.count)
        usage_error("--source must name the model that was compiled; without one, try winclass");
    if (options.window)
        usage_error("--window does not apply: the rows end where the tensors do");
    rows_declare(summarize ? "part shape values dtype dense bytes factor zero_pct copy_of"
                           : "part offset bytes dtype zero_pct");
    rows_drop("stored"); /* it would be NA, and other tools prefer it to `bytes` */
    if (read_model() && carry_start_rows())
        for (struct input *input; (input = inputs_next()); input_free(input)) {
            if (print_input(input))
                searched = true;
            else
                complain(input->source->path);
        }
    if (searched && !output_failed())
        note_if_little_found();
    free(totals);
    index_release(&key_index);
    model_release(&model);
    return process_finish();
}
