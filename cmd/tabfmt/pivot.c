#include "pivot.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "table/cells.h"

static bool intern_text(struct intern_table *table, const char *text, size_t *number)
{
    return intern(table, text, strlen(text) + 1, number);
}

static char *text_at(const struct intern_table *table, size_t number)
{
    return (char *)interned(table, number).bytes;
}

bool pivot_add(struct pivot *pivot, const char *row, const char *column, const char *cell)
{
    size_t place[2], known = pivot->places.count, number, text;

    return intern_text(&pivot->rows, row, &place[0]) &&
           intern_text(&pivot->columns, column, &place[1]) &&
           (place[1] + 1 < COLUMN_LIMIT ||
            fail("the matrix has more than the limit of %d columns", COLUMN_LIMIT)) &&
           intern(&pivot->places, place, sizeof place, &number) &&
           (number == known ||
            fail("two rows are for '%.200s' and '%.200s'; add them up with sumby first", row,
                 column)) &&
           intern_text(&pivot->texts, cell, &text) &&
           buffer_append(&pivot->cells, &text, sizeof text);
}

/* Returns the least cell, or NULL if none is a number. */
static const char *fill_row(const struct pivot *pivot, size_t row, bool decimal_comma, char **cells)
{
    const char *least = NULL;
    struct number best = {0}, number;

    cells[0] = text_at(&pivot->rows, row);
    for (size_t column = 0; column < pivot->columns.count; column++) {
        size_t found = intern_lookup(&pivot->places, (size_t[]){row, column}, 2 * sizeof(size_t));
        char *cell = cells[column + 1] =
            found == SIZE_MAX ? "NA" : text_at(&pivot->texts, ((size_t *)pivot->cells.data)[found]);

        if (number_parse(cell, decimal_comma, &number) && !isnan(number.value) &&
            (!least || number_compare(number, best) < 0)) {
            least = cell;
            best = number;
        }
    }
    return least;
}

static bool each_row(const struct pivot *pivot, struct layout *layout, bool mark_least,
                     char **cells, bool (*use)(struct layout *layout, char *const *cells))
{
    for (size_t row = 0; row < pivot->rows.count; row++) {
        const char *least = fill_row(pivot, row, layout->decimal_comma, cells);

        layout->mark = mark_least ? least : NULL;
        if (!use(layout, cells))
            return false;
    }
    return true;
}

bool pivot_write(const struct pivot *pivot, struct layout *layout, const char *corner,
                 struct units units, bool mark_least)
{
    char **cells = allocate(layout->count = pivot->columns.count + 1, sizeof *cells);
    bool good = cells && (layout->columns = allocate(layout->count, sizeof *layout->columns));

    for (size_t i = 0; good && i < layout->count; i++)
        layout->columns[i] = i ? (struct column){text_at(&pivot->columns, i - 1), .units = units}
                               : (struct column){.heading = corner};
    good = good && each_row(pivot, layout, mark_least, cells, layout_measure) &&
           layout_begin(layout) && each_row(pivot, layout, mark_least, cells, layout_write);
    free(cells);
    return good;
}

void pivot_free(struct pivot *pivot)
{
    intern_free(&pivot->rows);
    intern_free(&pivot->columns);
    intern_free(&pivot->places);
    intern_free(&pivot->texts);
    buffer_free(&pivot->cells);
}
