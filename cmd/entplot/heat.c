#include "heat.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

static bool read_side(struct heat *heat, const struct table *table, int direction,
                      struct patch *patch)
{
    struct heat_side *side = &heat->sides[direction];
    int column = table_column(table, side->column);
    const char *cell = table->row.items[column];
    struct number start, size;
    size_t number;

    if (!heat->rectangles) {
        if (!intern(&side->labels, cell, strlen(cell) + 1, &number))
            return false;
        start = number_of_size(number);
        size = number_of_size(1);
    } else if (!table_number(table, column, &start) ||
               !table_number(table, table_column(table, direction == ACROSS ? "width" : "height"),
                             &size)) {
        return false;
    }
    patch->start[direction] = start.value;
    patch->size[direction] = size.value;
    patch->value /= size.value > 0 && fabs(start.value) + size.value < 1e15 ? size.value : NAN;
    return true;
}

bool heat_read(void *context, struct table *table, bool first)
{
    struct heat *heat = context;
    struct number z;

    if (first)
        heat->rectangles = table_column(table, "width") >= 0 &&
                           table_column(table, "height") >= 0 &&
                           strcmp(heat->sides[ACROSS].column, "x") == 0 &&
                           strcmp(heat->sides[DOWN].column, "y") == 0;
    while (table_next(table)) {
        if (!table_number(table, table_column(table, heat->z), &z))
            return false;
        struct patch patch = {.value = z.value};
        if (!read_side(heat, table, ACROSS, &patch) || !read_side(heat, table, DOWN, &patch) ||
            (fabs(patch.value) < 1e300 && !buffer_append(&heat->patches, &patch, sizeof patch)))
            return false;
    }
    return !table->failed;
}

struct ranked {
    double value;
    size_t number;
};

static int ascending(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;

    return a->value != b->value    ? (a->value > b->value) - (a->value < b->value)
           : a->number < b->number ? -1
                                   : 1;
}

/* Labels that are all numbers go in ascending order, and others as they came. */
static bool sort_labels(struct heat *heat, int direction)
{
    struct intern_table *labels = &heat->sides[direction].labels, sorted = {0};
    struct ranked *ranking = allocate(labels->count, sizeof *ranking);
    size_t *places = allocate(labels->count, sizeof *places);
    bool good = ranking && places, numeric = true;
    struct number number;

    for (size_t i = 0; good && numeric && i < labels->count; i++) {
        numeric = number_parse((const char *)interned(labels, i).bytes, false, &number) &&
                  !isnan(number.value);
        ranking[i] = (struct ranked){number.value, i};
    }
    if (good && numeric)
        qsort(ranking, labels->count, sizeof *ranking, ascending);
    for (size_t i = 0; good && i < labels->count; i++) {
        size_t own = numeric ? ranking[i].number : i;

        good =
            intern(&sorted, interned(labels, own).bytes, interned(labels, own).size, &places[own]);
    }
    for (size_t i = 0; good && i < heat->patches.size / sizeof(struct patch); i++) {
        double *start = &((struct patch *)heat->patches.data)[i].start[direction];

        *start = (double)places[(size_t)*start];
    }
    intern_free(labels);
    *labels = sorted;
    free(ranking);
    free(places);
    return good;
}

bool heat_finish(struct heat *heat)
{
    const struct patch *patches = heat->patches.data;
    size_t count = heat->patches.size / sizeof *patches;
    double least = INFINITY, most = -INFINITY;

    if (!count)
        return fail("there is nothing to draw: no row has a value");
    for (int direction = ACROSS; direction < DIRECTIONS; direction++) {
        struct heat_side *side = &heat->sides[direction];

        if (!heat->rectangles && !sort_labels(heat, direction))
            return false;
        side->from = heat->rectangles ? INFINITY : 0;
        side->to = heat->rectangles ? -INFINITY : (double)side->labels.count;
        for (size_t i = 0; i < count; i++) {
            side->from = fmin(side->from, patches[i].start[direction]);
            side->to = fmax(side->to, patches[i].start[direction] + patches[i].size[direction]);
            least = fmin(least, patches[i].value);
            most = fmax(most, patches[i].value);
        }
    }
    heat->scale = axis_make(heat->z, heat->rectangles ? "" : heat->z, least, most, 8, true);
    heat->scale.unit = heat->rectangles ? " per pixel" : heat->scale.unit;
    return true;
}

/* Where a patch starts or ends, in cells. */
static double edge_of(const struct heat *heat, const struct patch *patch, int direction, bool end,
                      int cells)
{
    const struct heat_side *side = &heat->sides[direction];

    return fmin((patch->start[direction] + (end ? patch->size[direction] : 0) - side->from) /
                    (side->to - side->from),
                1) *
           cells;
}

double *heat_raster(const struct heat *heat, int columns, int rows)
{
    size_t count = (size_t)columns * (size_t)rows;
    double *sums = allocate(2 * count, sizeof *sums), *areas = sums + count;

    for (size_t i = 0; sums && i < heat->patches.size / sizeof(struct patch); i++) {
        const struct patch *patch = (struct patch *)heat->patches.data + i;
        double left = edge_of(heat, patch, ACROSS, false, columns),
               right = edge_of(heat, patch, ACROSS, true, columns);
        double top = edge_of(heat, patch, DOWN, false, rows),
               bottom = edge_of(heat, patch, DOWN, true, rows);

        for (int y = (int)top; y < bottom; y++)
            for (int x = (int)left; x < right; x++) {
                double area =
                    (fmin(x + 1, right) - fmax(x, left)) * (fmin(y + 1, bottom) - fmax(y, top));

                sums[y * columns + x] += area * patch->value;
                areas[y * columns + x] += area;
            }
    }
    for (size_t i = 0; sums && i < count; i++)
        sums[i] = areas[i] > 1e-9 ? sums[i] / areas[i] : NAN;
    return sums;
}

void heat_free(struct heat *heat)
{
    intern_free(&heat->sides[ACROSS].labels);
    intern_free(&heat->sides[DOWN].labels);
    buffer_free(&heat->patches);
}
