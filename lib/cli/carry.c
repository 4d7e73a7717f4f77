#include "cli/carry.h"

#include <stdio.h>

#include "base/dtype.h"
#include "cli/options.h"
#include "cli/row.h"
#include "table/cells.h"

enum { WIDEST_VALUE = 8 };

static const char *const of_packed[] = {"ratio_pct", "error_pct"};
static const char *const of_whole[] = {"stored",    "values",        "hash",
                                       "duplicate", "duplicate_pct", "copy_of"};

/* Places among the carried columns, or -1. */
static struct {
    int of_packed[LENGTH(of_packed)], of_whole[LENGTH(of_whole)], unpacked, phase;
} places;

static bool new_packed, phase_added;

/* A dtype without a phase means phase 0, which is wrong if a window can start within a value. */
static bool lacks_phase(const struct strings *columns)
{
    return options.window % WIDEST_VALUE && rows_have_own("window") &&
           strings_find(columns, "dtype") >= 0 && strings_find(columns, "phase") < 0 &&
           columns->count < COLUMN_LIMIT;
}

bool carry_write_header(void)
{
    static char *names[COLUMN_LIMIT];
    struct strings *columns = &(struct strings){.items = names};

    for (; columns->count < inputs_columns()->count; columns->count++)
        names[columns->count] = inputs_columns()->items[columns->count];
    if ((phase_added = lacks_phase(columns)))
        names[columns->count++] = "phase";
    for (size_t i = 0; i < LENGTH(of_packed); i++)
        places.of_packed[i] = strings_find(columns, of_packed[i]);
    for (size_t i = 0; i < LENGTH(of_whole); i++)
        places.of_whole[i] = strings_find(columns, of_whole[i]);
    places.unpacked = strings_find(columns, "unpacked");
    places.phase = strings_find(columns, "phase");
    new_packed = rows_have_own("packed");
    return rows_start(ROWS_NAMED, columns);
}

bool carry_start_rows(void)
{
    return inputs_open() && carry_write_header();
}

static void replace(char **cells, int place, char *text)
{
    if (place >= 0)
        cells[place] = text;
}

static char *phase_at(const struct input *input, uint64_t offset)
{
    static char text[12];
    const char *cell = input_cell(input, "phase");
    unsigned width = dtype_bits(input_cell(input, "dtype")) / 8;
    uint64_t first = 0;

    if (offset == UNBOUNDED || !width || (cell && !number_parse_size(cell, &first)))
        return "NA";
    snprintf(text, sizeof text, "%u",
             (unsigned)((first + width - (offset - input->offset) % width) % width));
    return text;
}

static bool has_size(const char *cell, uint64_t size)
{
    uint64_t stated;

    return number_parse_size(cell, &stated) && stated == size;
}

void carry_begin_row(const struct input *input, uint64_t offset, uint64_t bytes)
{
    static char *cells[COLUMN_LIMIT];
    bool piece = bytes != input->end - input->offset;

    if (input->cells) {
        memcpy(cells, input->cells, inputs_columns()->count * sizeof *cells);
        for (size_t i = 0; new_packed && i < LENGTH(of_packed); i++)
            replace(cells, places.of_packed[i], "NA");
        if (new_packed && places.unpacked >= 0 && !has_size(cells[places.unpacked], bytes))
            cells[places.unpacked] = "NA";
        for (size_t i = 0; piece && i < LENGTH(of_whole); i++)
            replace(cells, places.of_whole[i], "NA");
        if (phase_added || (piece && offset != input->offset && places.phase >= 0))
            cells[places.phase] = phase_at(input, offset);
    }
    row_begin(input->source->path, input->cells ? cells : NULL);
}
