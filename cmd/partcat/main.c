/* partcat: one model file from the tensors that the rows of a table name. */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/options.h"
#include "cli/outfile.h"
#include "cli/process.h"
#include "cli/row.h"
#include "io/spool.h"
#include "output.h"
#include "rows.h"

enum { SAFETENSORS, GGUF };

enum { HEADER_MEMORY = 16 << 20 }; /* more than the largest vocabularies */

static char *path, *prefix;
static int format = -1;
static bool force;
static struct output output;

static const struct flag flags[] = {
    {"-o, --output FILE", "write this file, which appears only when it is complete", .text = &path},
    {"-f, --force", "replace it if it exists", .set = &force},
    {"--format safetensors|gguf", "what to write (by FILE's suffix, or else safetensors)",
     .choice = &format},
    {"--strip PREFIX", "take this off the names that have it", .text = &prefix},
    {"--untie", "write aliases and copies in full", .set = &output.untie},
    {"-e, --estimate", "print the file's exact size instead", .set = &output.estimating},
    {0},
};

static const struct tool tool = {
    .name = "partcat",
    .purpose = "Write one model file of the tensors that the rows of partls -R name.",
    .example = "partls -R model.safetensors | quantcost -f bf16 -r - | partcat -o half.safetensors",
    .operands = "[table]",
    .flags = flags,
    .common = FLAGS_ROWS | FLAGS_JOBS,
};

static void check_flags(void)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;

    if (options.operands.count > 1)
        usage_error("takes one table");
    if (!output.estimating && options_given("name label no-header"))
        usage_error("-n, -L and -N are for the table of -e");
    if (!output.estimating && (!path || strcmp(path, "-") == 0))
        options_refuse_terminal("use -o FILE, or -e for the size");
    if (format < 0)
        format = suffix && strcasecmp(suffix, ".gguf") == 0 ? GGUF : SAFETENSORS;
    rows_declare("bytes packed");
}

static bool find_size(uint64_t *size)
{
    const struct arrangement *arrangement = &output.arrangement;

    *size = output.header->size + arrangement_padding(arrangement, output.header->size);
    for (size_t i = 0; i < arrangement->count; i++) {
        const struct tensor *tensor = arrangement->tensors[i];

        *size += tensor->size + arrangement_padding(arrangement, tensor->size);
        if (*size > INT64_MAX)
            return fail("%.300s: would end past 2^63 - 1 bytes", tensor->name);
    }
    return true;
}

static bool plan(struct model *model, const char *table, uint64_t *size)
{
    return rows_read(model, table) && (output.header = spool_create(HEADER_MEMORY)) &&
           (format == GGUF ? gguf_plan : safetensors_plan)(model, &output) && find_size(size);
}

static bool print_size(struct model *model, const char *table)
{
    uint64_t size;

    if (!plan(model, table, &size) || !rows_start(ROWS_NAMED, NULL))
        return false;
    row_begin(table, NULL);
    row_count(model->row_bytes);
    row_count(size);
    row_end();
    return true;
}

static bool write_bytes(struct model *model, struct sink sink)
{
    struct reader header = spool_reader(output.header);

    if (model->other_rows) {
        error_set("left out a row that is not a tensor: %.300s", model->first_other);
        if (model->other_rows > 1)
            error_set("left out %" PRIu64 " rows that are not tensors, such as %.300s",
                      model->other_rows, model->first_other);
        notice(NULL, error_cause());
    }
    return reader_drain(&header, sink) &&
           values_write(&model->origins, &output.arrangement, output.header->size, sink,
                        options.jobs) &&
           watch_check(&model->origins.read);
}

/* The file is opened first, so that a refusal does not wait for a long pipeline. */
static bool write_model(struct model *model, const char *table)
{
    struct outfile file;
    uint64_t size;

    model->origins.named.output = model->origins.read.output = path ? path : "-";
    if (!output_is_not_input(path, table))
        return fail_in(table);
    if (!outfile_open(&file, path, force))
        return false;
    bool complete = plan(model, table, &size) && write_bytes(model, file.sink);
    file.permissions = model->origins.named.permissions;
    return outfile_close(&file, complete);
}

int main(int argc, char **argv)
{
    options_parse(&tool, argc, argv);
    check_flags();

    struct model model = {.prefix = prefix};
    if (!(output.estimating ? print_size : write_model)(&model, options.operands.items[0]))
        complain(NULL);
    source_close(output.header);
    free(output.arrangement.tensors);
    model_free(&model);
    return process_finish();
}
