#include "model.h"

#include <stdlib.h>

#include "base/dtype.h"
#include "base/error.h"
#include "io/address.h"
#include "io/served.h"
#include "io/spool.h"
#include "table/table.h"

enum { SMALLEST_TENSOR = 128, SPOOL_MEMORY = 1 << 20 }; /* bytes */

static const char *cell(const struct table *table, const char *column)
{
    return table->row.items[table_column(table, column)];
}

/* `latest` is the source of the row before, which this one is likely to share. */
static bool store_values(struct model *model, struct tensor *tensor, const struct table *table,
                         struct source **latest)
{
    const char *address = cell(table, "name");
    uint64_t offset;

    if (!*latest || strcmp((*latest)->path, address) != 0) {
        source_close(*latest);
        if (!(*latest = source_open(address)))
            return false;
    }
    if (!table_size(table, table_column(table, "offset"), &offset))
        return false;
    (*latest)->claimed = offset + tensor->bytes;
    if (!input_store(&(struct input){.source = *latest}, offset, offset + tensor->bytes,
                     model->spool, &tensor->stored))
        return false;
    source_share(tensor->stored.source);
    return true;
}

static bool add_tensor(struct model *model, const struct table *table, struct source **latest)
{
    struct tensor *tensor = buffer_extend(&model->tensors, sizeof *tensor);

    if (!tensor)
        return false;
    *tensor = (struct tensor){.name = duplicate(cell(table, "part")),
                              .dtype = duplicate(cell(table, "dtype")),
                              .shape = duplicate(cell(table, "shape")),
                              .values = shape_values(cell(table, "shape")),
                              .original = model->count++};
    if (!tensor->name || !tensor->dtype || !tensor->shape ||
        !table_size(table, table_column(table, "bytes"), &tensor->bytes))
        return false;
    const struct value_type *type = value_type_named(tensor->dtype);
    if (!type || strcmp(cell(table, "method"), "store") != 0 || tensor->bytes < SMALLEST_TENSOR)
        return true;

    /* A Core ML blob has a type, but no shape. */
    if (tensor->values == UINT64_MAX)
        tensor->values = tensor->bytes / type->width;
    tensor->type = type;
    axes_parse(&tensor->axes, tensor->shape, cell(table, "strides"), tensor->bytes / type->width);
    return store_values(model, tensor, table, latest);
}

/* partls reads the model once for its listing, and we read it again. */
static struct source *listing_of(const char *address)
{
    struct buffer text = {0};
    struct source *table = NULL;
    struct stat status;

    if ((*address == '-' && address_root(address) == 1) ||
        (address_status(address, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        error_set("is not a regular file or a folder; save the model as a file first");
    else if (served_leaves(address, &text) && (table = spool_create(SIZE_MAX)) &&
             !spool_append(table, text.data, text.size)) {
        source_close(table);
        table = NULL;
    }
    buffer_free(&text);
    return table;
}

bool model_add_source(struct model *model, const char *address)
{
    static char *names[] = {"name",   "part",  "offset", "bytes",
                            "method", "dtype", "shape",  "strides"};
    static const struct strings needed = {.items = names, .count = LENGTH(names)};
    struct source *latest = NULL;
    struct table table = {0};
    size_t before = model->count;
    bool good = (model->spool || (model->spool = spool_create(SPOOL_MEMORY))) &&
                table_open_source(&table, listing_of(address), &needed);

    while (good && table_next(&table))
        good = strcmp(cell(&table, "dtype"), "NA") == 0 || add_tensor(model, &table, &latest);
    good = good && !table.failed &&
           (model->count > before ||
            fail("has no tensors; --source takes the model that was compiled"));
    source_close(latest);
    table_close(&table);
    return good;
}

void model_release(struct model *model)
{
    for (size_t i = 0; i < model->count; i++) {
        struct tensor *tensor = model_tensor(model, i);

        free(tensor->name);
        free(tensor->dtype);
        free(tensor->shape);
        source_close(tensor->stored.source);
    }
    buffer_free(&model->tensors);
    source_close(model->spool);
}
