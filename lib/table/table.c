#include "table/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "io/address.h"
#include "table/header.h"
#include "table/sizes.h"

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

enum { KEY_SIZE = 256 };

/* Copies the start of a name, in lower case and without the spaces around it. */
static size_t key_of(const char *name, char key[KEY_SIZE])
{
    size_t size = 0;

    for (name += strspn(name, " \t"); size < KEY_SIZE && name[size]; size++)
        key[size] = (char)tolower((unsigned char)name[size]);
    while (size && (key[size - 1] == ' ' || key[size - 1] == '\t'))
        size--;
    return size;
}

int table_column(const struct table *table, const char *name)
{
    char key[KEY_SIZE];
    size_t size = key_of(name, key), number = intern_lookup(&table->names, key, size);

    return number == SIZE_MAX ? -1 : ((int *)table->name_places.data)[number];
}

static bool fail_twice(const struct table *table, const char *name)
{
    return fail("line %" PRIu64 ": two columns are named '%s'", table->line, name);
}

static bool name_columns(struct table *table)
{
    size_t count = table->cells.count, number;
    char key[KEY_SIZE];

    table->columns = (struct strings){.items = strings_copy(&table->cells), .count = count};
    table->row = (struct strings){.items = allocate(count, sizeof(char *)), .count = count};
    table->places = allocate(count, sizeof *table->places);
    table->numbered = !header_has_no_numbers(&table->cells);
    for (int i = 0; i < (int)count; i++) {
        const char *name = table->cells.items[i];
        size_t known = table->names.count;

        if (!intern(&table->names, key, key_of(name, key), &number))
            return false;
        if (number < known && *name)
            return fail_twice(table, name);
        if (number == known && !buffer_append(&table->name_places, &i, sizeof i))
            return false;
    }
    return table->columns.items && table->row.items && table->places;
}

/* Whether the cells are the names of the columns, in any order. Nameless columns keep their place.
 */
static bool repeats_header(const struct table *table)
{
    bool seen[COLUMN_LIMIT];

    if (table->cells.count != table->columns.count ||
        table_column(table, table->cells.items[0]) < 0)
        return false;
    memset(seen, 0, table->cells.count);
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        int column = *cell || *table->columns.items[i] ? table_column(table, cell) : (int)i;

        if (column < 0 || seen[column])
            return false;
        seen[column] = true;
    }
    return true;
}

/* Takes the cells as a header. The first one names the columns; later ones may reorder them. */
static bool take_header(struct table *table)
{
    struct strings *cells = &table->cells;

    if (cells->count > COLUMN_LIMIT)
        return fail("has more columns than the limit of %d", COLUMN_LIMIT);
    for (size_t i = 0; i < cells->count; i++)
        cells->items[i] = cells_trim(cells->items[i]);
    if (!table->places && !name_columns(table))
        return false;
    if (!repeats_header(table))
        return fail("line %" PRIu64 ": this header has other columns than the first; "
                    "give every run the same options and label keys",
                    table->line);
    for (size_t i = 0; i < cells->count; i++) {
        const char *name = cells->items[i];

        table->places[*name || *table->columns.items[i] ? (size_t)table_column(table, name) : i] =
            i;
    }
    return true;
}

bool table_open(struct table *table, const char *path, const struct strings *needed)
{
    lines_close(&table->lines);
    return table_open_source(table, source_open(path), needed);
}

bool table_open_source(struct table *table, struct source *source, const struct strings *needed)
{
    struct header header;

    table->needed = needed;
    table->ahead.size = 0;
    table->failed = false;
    if (!lines_open(&table->lines, source) ||
        !header_find(&table->lines, needed, &table->ahead, &header))
        return false;
    table->ahead_used = header.offset;
    table->lines_used = header.lines_before;
    table->dialect = header.dialect;
    table->strict = header.strict;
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
    intern_free(&table->names);
    buffer_free(&table->name_places);
    free(table->places);
}

/* Whether cells without a number are the header of some other run: they have the names needed. */
static bool is_other_header(const struct table *table)
{
    const struct strings *cells = &table->cells;

    for (size_t i = 0; i < table->needed->count; i++)
        if (strings_find(cells, table->needed->items[i]) < 0)
            return false;
    return (table->needed->count || cells->count != table->columns.count) &&
           strings_find(cells, "NA") < 0;
}

/* Sets `found` unless the record is a header, a comment, or nothing but layout. */
static bool take_record(struct table *table, bool *found)
{
    const char *text = table->record.data;
    bool comment = *text == '#', layout = header_ignores(text);

    if (layout && (!table->strict || !text[strspn(text, " \t")]))
        return true;
    if (!split_record(table))
        return false;
    bool fits = table->cells.count == table->columns.count;
    if ((comment || layout) && !fits)
        return true;
    if (header_has_no_numbers(&table->cells) ? repeats_header(table) || is_other_header(table)
                                             : table->numbered && repeats_header(table))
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
        table->failed = !take_record(table, &found);
    return found;
}

static bool fail_at_cell(const struct table *table, int column)
{
    return fail_reworded("line %" PRIu64 ", column %s: '%.80s' %s", table->line,
                         table->columns.items[column], table->row.items[column], error_cause());
}

static bool fail_as_ambiguous(const struct table *table, int column)
{
    error_set("could be thousands or a fraction; write it without the '.'");
    return fail_at_cell(table, column);
}

bool table_number(const struct table *table, int column, struct number *number)
{
    return number_parse(table->row.items[column], table->dialect == DIALECT_SEMICOLONS, number) ||
           fail_at_cell(table, column);
}

bool table_check_count(const struct table *table, int column, struct number number)
{
    for (char *const *name = size_columns; number_may_be_thousands(number) && *name; name++)
        if (strcasecmp(*name, table->columns.items[column]) == 0 && !strstr(*name, "_ms"))
            return fail_as_ambiguous(table, column);
    return true;
}

bool table_size(const struct table *table, int column, uint64_t *size)
{
    const char *cell = table->row.items[column];
    struct number number;

    if (strpbrk(cell, "KMGTkmgt") && number_parse_size(cell, size))
        return true;
    if (!table_number(table, column, &number))
        return false;
    if (number_may_be_thousands(number))
        return fail_as_ambiguous(table, column);
    *size = number.magnitude;
    if (number.whole && number.value >= 0 && *size <= INT64_MAX)
        return true;
    error_set("is not a number of bytes from 0 to 2^63 - 1");
    return fail_at_cell(table, column);
}
