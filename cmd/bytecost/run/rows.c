#include "rows.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "table/table.h"

static char missing[] = "NA";

struct rows *rows_create(const char *columns)
{
    return rows_like(&(struct rows){0}, columns);
}

struct rows *rows_like(const struct rows *from, const char *more)
{
    struct rows *rows = keep_zeroed(1, sizeof *rows);

    for (size_t i = 0; i < from->columns.count; i++)
        list_add(&rows->columns, from->columns.items[i]);
    need(!*more || strings_split(&rows->columns, keep_text("%s", more), ' '));
    return rows;
}

static char **add_row(struct rows *rows, char **cells)
{
    need(buffer_append(&rows->cells, &cells, sizeof cells));
    rows->count++;
    return cells;
}

struct rows *rows_read(struct source *source)
{
    struct rows *rows = rows_create("");
    struct strings needed = {0};
    struct table table = {0};
    bool good = table_open_source(&table, source, &needed);

    for (size_t i = 0; good && i < table.columns.count; i++)
        list_add(&rows->columns, keep_text("%s", table.columns.items[i]));
    while (good && table_next(&table))
        add_row(rows, keep(strings_copy(&table.row)));
    good = good && !table.failed;
    table_close(&table);
    return good ? rows : NULL;
}

void rows_add_cells(struct rows *rows, const char *const *cells)
{
    char **own = add_row(rows, keep_zeroed(rows->columns.count, sizeof *own));

    for (size_t i = 0; i < rows->columns.count; i++)
        own[i] = cells[i] ? (char *)cells[i] : missing;
}

void rows_copy(struct rows *to, const struct rows *from, size_t row)
{
    char **own = add_row(to, keep_zeroed(to->columns.count, sizeof *own));

    for (size_t i = 0; i < to->columns.count; i++) {
        bool in_place = i < from->columns.count && from->columns.items[i] == to->columns.items[i];
        int place = in_place ? (int)i : strings_find(&from->columns, to->columns.items[i]);

        own[i] = place < 0 ? missing : rows_cells(from, row)[place];
    }
}

void rows_set(struct rows *rows, const char *column, const char *text)
{
    int place = strings_find(&rows->columns, column);

    if (place >= 0)
        rows_cells(rows, rows->count - 1)[place] = text ? (char *)text : missing;
}

void rows_write(const struct rows *rows, FILE *stream)
{
    for (size_t line = 0; line <= rows->count; line++) {
        char **cells = line ? rows_cells(rows, line - 1) : rows->columns.items;

        for (size_t i = 0; i < rows->columns.count; i++) {
            escape_write(stream, *cells[i] ? cells[i] : missing, false);
            fputc(i + 1 < rows->columns.count ? '\t' : '\n', stream);
        }
    }
}

char **rows_cells(const struct rows *rows, size_t row)
{
    return ((char ***)rows->cells.data)[row];
}

const char *cell_name(const struct rows *rows, size_t row, const char *column)
{
    int place = strings_find(&rows->columns, column);

    return place >= 0 && row < rows->count ? rows_cells(rows, row)[place] : missing;
}

const char *cell(const struct rows *rows, size_t row, const char *column)
{
    const char *text = cell_name(rows, row, column);

    return strcmp(text, missing) == 0 ? NULL : text;
}

bool cell_is(const struct rows *rows, size_t row, const char *column, const char *text)
{
    return strcmp(cell_name(rows, row, column), text) == 0;
}

double cell_number(const struct rows *rows, size_t row, const char *column)
{
    return strtod(cell_name(rows, row, column), NULL);
}

uint64_t cell_size(const struct rows *rows, size_t row, const char *column)
{
    return strtoull(cell_name(rows, row, column), NULL, 10);
}

struct ranked {
    double key;
    size_t row;
};

static int by_key(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;

    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

size_t *rows_order(const struct rows *rows, const char *column, bool largest_first)
{
    struct ranked *ranked = keep_zeroed(rows->count, sizeof *ranked);
    size_t *order = keep_zeroed(rows->count, sizeof *order);

    for (size_t i = 0; i < rows->count; i++)
        ranked[i] = (struct ranked){(largest_first ? -1 : 1) * cell_number(rows, i, column), i};
    qsort(ranked, rows->count, sizeof *ranked, by_key);
    for (size_t i = 0; i < rows->count; i++)
        order[i] = ranked[i].row;
    return order;
}

struct row_index {
    struct intern_table cells;
    size_t *rows;
};

const struct row_index *rows_index(const struct rows *rows, const char *column)
{
    struct row_index *index = keep_zeroed(1, sizeof *index);

    index->rows = keep_zeroed(rows->count, sizeof *index->rows);
    for (size_t i = rows->count; i-- > 0;)
        index->rows[set_add(&index->cells, cell_name(rows, i, column))] = i;
    return index;
}

size_t row_find(const struct row_index *index, const char *text)
{
    size_t number = intern_lookup(&index->cells, text, strlen(text));

    return number == SIZE_MAX ? number : index->rows[number];
}

char *count_cell(uint64_t count)
{
    return keep_text("%" PRIu64, count);
}

char *percent_cell(double part, double whole)
{
    return whole > 0 ? keep_text("%.2f", 100 * part / whole) : NULL;
}
