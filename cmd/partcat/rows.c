#include "rows.h"

#include <ctype.h>
#include <strings.h>

#include "base/dtype.h"
#include "base/text.h"
#include "parts/model/npy.h"
#include "table/table.h"

struct reading {
    struct model *model;
    struct table table;

    /* Of the current row. */
    struct origin *origin;
    struct row row;
    uint64_t bytes;
};

/* NULL if there is no such column, or the cell is missing. */
static const char *cell(const struct reading *reading, const char *column)
{
    int place = table_column(&reading->table, column);
    const char *text = place < 0 ? "" : reading->table.row.items[place];

    return *text && strcmp(text, "NA") != 0 ? text : NULL;
}

/* The cell of a needed column, as it stands: NA may be a name. */
static const char *text_cell(const struct reading *reading, const char *column)
{
    return reading->table.row.items[table_column(&reading->table, column)];
}

static bool keep_cell(struct reading *reading, const char *text, const char **kept)
{
    *kept = text ? model_text(reading->model, text, strlen(text)) : NULL;
    return !text || *kept;
}

static bool is_overhead(const char *part)
{
    return *part == '(' && ends_with(part, ")");
}

static bool check_cells(const struct reading *reading)
{
    const char *method = cell(reading, "method"), *format = cell(reading, "format");

    if (method && strcasecmp(method, "store") != 0)
        return fail("has the method %.40s; the rows of partls -R say where its values are", method);
    return !format || table_column(&reading->table, "rms_pct") < 0 || cell(reading, "rms_pct") ||
           fail("quantcost found that %.40s does not apply to it", format);
}

static bool read_cells(struct reading *reading)
{
    const struct table *table = &reading->table;
    const char *transposed = cell(reading, "transposed");
    struct row *row = &reading->row;

    row->transposed = transposed && strcasecmp(transposed, "yes") == 0;
    return check_cells(reading) && table_size(table, table_column(table, "offset"), &row->offset) &&
           table_size(table, table_column(table, "bytes"), &reading->bytes) &&
           keep_cell(reading, cell(reading, "copy_of"), &row->copy_of) &&
           keep_cell(reading, cell(reading, "hash"), &row->hash);
}

static bool fail_as_stale(const struct reading *reading)
{
    error_set("its row does not fit the tensors of %.300s; list that again",
              reading->origin->address);
    return fail_in(reading->row.part);
}

static bool lies_within_a_view(const struct reading *reading)
{
    const struct tensor_views *views = &reading->origin->views;

    for (size_t i = 0; reading->bytes && i < views->count; i++)
        if (reading->row.offset - views->items[i].offset < views->items[i].bytes)
            return true;
    return false;
}

/* Where the source knows of no tensor, as in a model's data file, the row is all there is. */
static bool add_as_described(struct reading *reading)
{
    struct tensor_view view = {
        .name = reading->row.part, .offset = reading->row.offset, .bytes = reading->bytes};

    for (char *at = reading->table.row.items[table_column(&reading->table, "dtype")]; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (lies_within_a_view(reading))
        return fail_as_stale(reading);
    if (cell(reading, "aliases") || cell(reading, "strides")) {
        error_set("has aliases or strides, and %.300s does not say where each of their values is",
                  reading->origin->address);
        return fail_in(view.name);
    }
    struct source *source = origins_open(&reading->model->origins, reading->origin);
    bool good = source && (view.offset + view.bytes <= source->size || fail_as_stale(reading));
    source_close(source);
    return good && keep_cell(reading, cell(reading, "dtype"), &view.dtype) &&
           keep_cell(reading, cell(reading, "shape"), &view.shape) &&
           model_add(reading->model, reading->origin, &view, &reading->row,
                     cell(reading, "format"));
}

/* Tensors that interleave are one row, whose part starts with the name of the first. */
static bool is_joined(const char *part, const struct tensor_view *first)
{
    size_t length = strlen(first->name);

    return strncmp(part, first->name, length) == 0 && part[length] == ',';
}

/* The view that has the row's name; or else the one that it describes, which then takes that name.
 * Returns `count` if there is none. */
static size_t find_own(const struct reading *reading, const struct tensor_view *views, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(*views[i].name ? views[i].name : "NA", reading->row.part) == 0)
            return i;
    for (size_t i = 0; i < count && !is_joined(reading->row.part, views); i++)
        if (views[i].offset + views[i].bytes == reading->row.offset + reading->bytes &&
            strcasecmp(views[i].dtype, text_cell(reading, "dtype")) == 0 &&
            shape_values(views[i].shape) == shape_values(cell(reading, "shape")))
            return i;
    return count;
}

/* NumPy knows an array by the name of its file, less the suffix. */
static bool name_as_row(struct reading *reading, struct tensor_view *view)
{
    static const char suffix[] = ".npy";
    const char *part = reading->row.part;
    bool is_file =
        strcmp(view->name, NPY_PART) == 0 && ends_with(part, suffix) && strcmp(part, suffix) != 0;

    view->name = is_file ? model_text(reading->model, part, strlen(part) - strlen(suffix)) : part;
    return view->name;
}

/* Subgraphs and methods may name one tensor again and again. */
static bool is_repeat(const struct model *model, size_t first, const struct tensor_view *view)
{
    const struct tensor *known = model_find(model, model_strip(model, view->name));

    return known && known >= model->tensors + first && known->offset == view->offset &&
           known->bytes == view->bytes && strcmp(known->shape, view->shape) == 0;
}

/* The format was measured on values of the row's type, so a view of another type stays as it is. */
static bool add_views(struct reading *reading, const struct tensor_view *views, size_t count)
{
    struct model *model = reading->model;
    size_t own = find_own(reading, views, count), first = model->count;

    if (own == count && !is_joined(reading->row.part, views))
        return fail_as_stale(reading);
    for (size_t turn = 0; turn < count; turn++) {
        /* Its own view goes first, so that the others are tied to that. */
        size_t i = own == count || turn > own ? turn : turn ? turn - 1 : own;
        struct tensor_view view = views[i];
        bool measured = i == own || strcasecmp(view.dtype, text_cell(reading, "dtype")) == 0;

        if (view.bytes && view.offset + view.bytes > reading->row.offset + reading->bytes)
            return fail_as_stale(reading);
        if (i == own && *view.name && !name_as_row(reading, &view))
            return false;
        if (!is_repeat(model, first, &view) &&
            !model_add(model, reading->origin, &view, &reading->row,
                       measured ? cell(reading, "format") : NULL))
            return false;
    }
    return true;
}

static bool pass_over(struct reading *reading)
{
    const char *part = text_cell(reading, "part");

    return is_overhead(part) || reading->model->other_rows++ ||
           keep_cell(reading, part, &reading->model->first_other);
}

static bool add_row(struct reading *reading)
{
    struct model *model = reading->model;
    const char *part = text_cell(reading, "part"), *bytes = cell(reading, "bytes");
    uint64_t size;
    size_t count;

    if (!(reading->origin = origins_add(&model->origins, text_cell(reading, "name"))))
        return false;
    origin_note_row(reading->origin, cell(reading, "within"), cell(reading, "dtype") ? NULL : part);
    model->row_bytes += bytes && number_parse_size(bytes, &size) ? size : 0;
    if (cell(reading, "error"))
        return fail("%.300s: is %.40s, and may hold tensors; leave its row out to go on without it",
                    part, cell(reading, "error"));
    if (!cell(reading, "dtype") || !cell(reading, "shape"))
        return pass_over(reading);
    if (!read_cells(reading))
        return fail_in(part);
    if (!origins_ask(&model->origins, reading->origin, cell(reading, "within")))
        return false;
    const struct tensor_view *views =
        tensor_views_in(&reading->origin->views, part, reading->row.offset, reading->bytes, &count);
    /* An empty tensor is found by its name, which for an array is not that of its row. */
    if (!count && !reading->bytes)
        views = tensor_views_in(&reading->origin->views, NPY_PART, reading->row.offset, 0, &count);
    if (count && strcmp(views->name, part) == 0)
        reading->row.part = views->name;
    else if (!keep_cell(reading, part, &reading->row.part))
        return false;
    /* A tensor may have parentheses in its name, but then its source knows it. */
    return count ? add_views(reading, views, count)
                 : is_overhead(part) || add_as_described(reading);
}

bool rows_read(struct model *model, const char *path)
{
    static char *columns[] = {"name", "part", "offset", "bytes", "dtype", "shape"};
    static const struct strings needed = {.items = columns, .count = LENGTH(columns)};
    struct reading reading = {.model = model};
    bool good = table_open(&reading.table, path, &needed) || fail_in(path);

    /* Under -r those rows carry an offset, which is not the tensor's. */
    if (good && table_column(&reading.table, "dense") >= 0)
        good =
            fail("%.300s: is a summary of partfind, which does not say where the values are", path);
    while (good && table_next(&reading.table))
        good = add_row(&reading);
    good = good && (!reading.table.failed || fail_in(path));
    table_close(&reading.table);
    return good && origins_spare_folders(&model->origins) &&
           (model->count ||
            fail("%.300s: has no tensor, which is a row with a dtype and a shape", path));
}
