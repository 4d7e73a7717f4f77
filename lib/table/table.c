#include "table/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "table/header.h"

/* Appends the next line to the record. */
static bool next_line(struct table *table)
{
    table->lines_used++;
    if (table->ahead_used < table->ahead.size) {
        const char *line = (char *)table->ahead.data + table->ahead_used;
        size_t size = strlen(line) + 1;

        table->ahead_used += size;
        table->failed = !buffer_append(&table->record, line, size);
        return !table->failed;
    }
    bool more = lines_next(&table->lines, &table->record);
    table->failed = table->lines.failed;
    return more;
}

/* A record is a line, or several if a quoted cell spans them. */
static bool next_record(struct table *table)
{
    struct buffer *record = &table->record;
    size_t start = 0;

    record->size = 0;
    if (!next_line(table))
        return false;
    table->line = table->lines_used;
    while (cells_unfinished((char *)record->data + start, table->dialect, start > 0)) {
        start = record->size;
        ((char *)record->data)[start - 1] = '\n';
        if (start > LINE_LIMIT || !next_line(table)) {
            if (!table->failed)
                error_set("line %" PRIu64 ": a quote is never closed", table->line);
            table->failed = true;
            return false;
        }
    }
    return true;
}

/* Cuts the record into cells, less any empty ones past the last column. */
static bool split_record(struct table *table)
{
    struct strings *cells = &table->cells;
    bool aligned = table->dialect >= DIALECT_SPACES;

    table->scratch.size = 0;
    if (aligned && !buffer_append(&table->scratch, table->record.data, table->record.size))
        return false;
    if (!cells_split(cells, table->record.data, table->dialect))
        return false;
    /* One row of aligned columns may have a cell with a space, or a long cell that closes a gap. */
    if (aligned && table->places && cells->count != table->columns.count &&
        !cells_split(cells, table->scratch.data,
                     table->dialect == DIALECT_GAPS ? DIALECT_SPACES : DIALECT_GAPS))
        return false;
    while (cells->count > table->columns.count && !*cells_trim(cells->items[cells->count - 1]))
        cells->count--;
    return true;
}

static bool name_columns(struct table *table)
{
    size_t count = table->cells.count;

    table->columns = (struct strings){.items = strings_copy(&table->cells), .count = count};
    table->row = (struct strings){.items = allocate(count, sizeof(char *)), .count = count};
    table->places = allocate(count, sizeof *table->places);
    return table->columns.items && table->row.items && table->places;
}

/* Takes the cells as a header. The first one names the columns; later ones may reorder them. */
static bool take_header(struct table *table)
{
    struct strings *cells = &table->cells;

    if (cells->count > COLUMN_LIMIT)
        return fail("has more columns than the limit of %d", COLUMN_LIMIT);
    for (size_t i = 0; i < cells->count; i++) {
        char *name = cells->items[i] = cells_trim(cells->items[i]);

        if (*name && strings_find(cells, name) < (int)i)
            return fail("line %" PRIu64 ": two columns are named '%s'", table->line, name);
    }
    if (!table->places && !name_columns(table))
        return false;
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *name = table->columns.items[i];
        int place = *name ? strings_find(cells, name) : (int)i;

        if (place < 0 || cells->count != table->columns.count)
            return fail("line %" PRIu64 ": this header has other columns than the first; "
                        "give every run the same options and label keys",
                        table->line);
        table->places[i] = (size_t)place;
    }
    return true;
}

bool table_open(struct table *table, const char *path, const struct strings *needed)
{
    struct header header;

    lines_close(&table->lines);
    table->needed = needed;
    table->ahead.size = 0;
    table->failed = false;
    if (!lines_open(&table->lines, path) ||
        !header_find(&table->lines, needed, &table->ahead, &header))
        return false;
    table->ahead_used = header.offset;
    table->lines_used = header.lines_before;
    table->dialect = header.dialect;
    if (!next_record(table) || !split_record(table))
        return false;

    /* The search judged a line, and the record is more than that if a quote spans lines. */
    const char *missing = header_lacks(&table->cells, needed);
    if (missing)
        return fail("line %" PRIu64 ": the header has no column '%s'; is a quote left open?",
                    table->line, missing);
    return take_header(table);
}

void table_close(struct table *table)
{
    lines_close(&table->lines);
    strings_free(&table->columns);
    strings_free(&table->row);
    strings_free(&table->cells);
    buffer_free(&table->ahead);
    buffer_free(&table->record);
    buffer_free(&table->scratch);
    free(table->places);
}

/* Sets `found` unless the record is a header or a comment. */
static bool take_record(struct table *table, bool *found)
{
    bool comment = *(char *)table->record.data == '#';

    if (!split_record(table))
        return false;
    bool fits = table->cells.count == table->columns.count;
    if (comment && !fits)
        return true;
    if (header_has_no_numbers(&table->cells) && !header_lacks(&table->cells, table->needed))
        return take_header(table);
    if (!fits)
        return fail("line %" PRIu64 " has %zu cells, but the header has %zu", table->line,
                    table->cells.count, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++)
        table->row.items[i] = table->cells.items[table->places[i]];
    *found = true;
    return true;
}

bool table_next(struct table *table)
{
    bool found = false;

    while (!found && !table->failed && next_record(table))
        if (!header_ignores(table->record.data))
            table->failed = !take_record(table, &found);
    return found;
}

int table_column(const struct table *table, const char *name)
{
    return strings_find(&table->columns, name);
}

static bool fail_at_cell(const struct table *table, int column)
{
    return fail("line %" PRIu64 ", column %s: '%.80s' %s", table->line,
                table->columns.items[column], table->row.items[column], error_cause());
}

bool table_number(const struct table *table, int column, struct number *number)
{
    return number_parse(table->row.items[column], table->dialect == DIALECT_SEMICOLONS, number) ||
           fail_at_cell(table, column);
}

bool table_size(const struct table *table, int column, uint64_t *size)
{
    const char *cell = table->row.items[column];
    struct number number;

    if (strpbrk(cell, "KMGTkmgt") && number_parse_size(cell, size))
        return true;
    if (!table_number(table, column, &number))
        return false;
    *size = number.magnitude;
    if (number.whole && number.value >= 0 && *size <= INT64_MAX)
        return true;
    error_set("is not a number of bytes from 0 to 2^63 - 1");
    return fail_at_cell(table, column);
}
