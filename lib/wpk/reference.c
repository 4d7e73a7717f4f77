#include "wpk/reference.h"

#include <stdlib.h>

#include "base/error.h"
#include "stats/convert.h"
#include "stats/transpose.h"

enum {
    STRIP_SIZE = 256 << 10, /* stays in the level 2 cache from the read to its use */
    READ_COST = 4 << 10,    /* one more read takes about as long as copying so many bytes */
    PANEL_SIZE = 16 << 20,
    LEAST_PANEL_READ = 256 << 10,
};

static size_t width_of(const struct reference *reference)
{
    return number_types[reference->type].size;
}

uint64_t reference_extent(const struct reference *reference, uint64_t count)
{
    return (reference->rows ? reference->rows * reference->columns : count) * width_of(reference);
}

struct reference reference_after(struct reference reference, uint64_t count)
{
    if (reference.rows)
        reference.first += count;
    else
        reference.source += count * width_of(&reference);
    return reference;
}

/* Transposes a rectangle of the matrix, whose top left corner is the value `matrix->first`. */
static bool read_rectangle(struct source *source, const struct reference *matrix, size_t rows,
                           size_t columns, uint8_t *values)
{
    size_t width = width_of(matrix), wanted = columns * width;
    uint64_t pitch = matrix->columns * width;
    uint64_t corner = matrix->source + matrix->first % matrix->rows * pitch +
                      matrix->first / matrix->rows * width;
    bool with_gaps = pitch - wanted <= READ_COST;
    size_t own_pitch = with_gaps ? (size_t)pitch : wanted;
    size_t step = MIN(MAX(STRIP_SIZE / own_pitch, 1), rows);
    uint8_t *strip = allocate_aligned(step * own_pitch);
    bool good = strip;

    for (size_t row = 0; good && row < rows; row += step) {
        size_t count = MIN(step, rows - row);

        if (with_gaps)
            good = source_read_all(source, corner + row * pitch, strip,
                                   (count - 1) * own_pitch + wanted);
        for (size_t i = 0; good && !with_gaps && i < count; i++)
            good = source_read_all(source, corner + (row + i) * pitch, strip + i * wanted, wanted);
        if (good)
            matrix_transpose((struct matrix_view){.bytes = strip,
                                                  .rows = count,
                                                  .columns = columns,
                                                  .width = width,
                                                  .pitch = own_pitch},
                             values + row * width, rows * width);
    }
    free(strip);
    return good;
}

/* The rest of one column, then whole columns, then the start of one. */
static bool read_transposed(struct source *source, struct reference matrix, size_t count,
                            uint8_t *values)
{
    while (count) {
        size_t rows = (size_t)MIN(matrix.rows - matrix.first % matrix.rows, count);
        size_t columns = rows == matrix.rows ? count / rows : 1;

        if (!read_rectangle(source, &matrix, rows, columns, values))
            return false;
        matrix.first += rows * columns;
        values += rows * columns * width_of(&matrix);
        count -= rows * columns;
    }
    return true;
}

static bool panel_is(const struct panel *panel, const struct reference *of)
{
    return panel->values.size && panel->of.source == of->source &&
           panel->of.in_base == of->in_base && panel->of.type == of->type &&
           panel->of.rows == of->rows && panel->of.columns == of->columns &&
           panel->of.first == of->first;
}

/* Makes the panel with the reference's first value the latest. */
static bool load_panel(struct panels *panels, struct source *source, struct reference of)
{
    struct panel *latest = &panels->recent[0], other = panels->recent[1];
    uint64_t most = PANEL_SIZE / width_of(&of) / of.rows * of.rows;

    of.first -= of.first % most;
    if (panel_is(latest, &of))
        return true;
    panels->recent[1] = *latest;
    *latest = other;
    if (panel_is(latest, &of))
        return true;
    size_t count = (size_t)MIN(most, of.rows * of.columns - of.first);
    bool good = buffer_reserve(&latest->values, count * width_of(&of)) &&
                read_transposed(source, of, count, latest->values.data);
    latest->of = of;
    latest->values.size = good ? count * width_of(&of) : 0;
    return good;
}

static bool read_from_panels(struct panels *panels, struct source *source, struct reference matrix,
                             size_t count, uint8_t *values)
{
    const struct panel *panel = &panels->recent[0];
    size_t width = width_of(&matrix);

    pthread_mutex_lock(&panels->lock);
    while (count && load_panel(panels, source, matrix)) {
        size_t skipped = (size_t)(matrix.first - panel->of.first);
        size_t taken = MIN(count, panel->values.size / width - skipped);

        memcpy(values, (uint8_t *)panel->values.data + skipped * width, taken * width);
        matrix.first += taken;
        values += taken * width;
        count -= taken;
    }
    pthread_mutex_unlock(&panels->lock);
    return !count;
}

void panels_free(struct panels *panels)
{
    for (size_t i = 0; i < LENGTH(panels->recent); i++)
        buffer_free(&panels->recent[i].values);
}

static bool read_unconverted(struct referents referents, struct reference reference, size_t count,
                             uint8_t *values)
{
    struct source *source = reference.in_base ? referents.base : referents.original;
    size_t width = width_of(&reference);

    if (!reference.rows)
        return source_read_all(source, reference.source, values, count * width);
    if (referents.panels && count * width >= LEAST_PANEL_READ &&
        reference_extent(&reference, count) > PANEL_SIZE / 2 &&
        reference.rows * width <= PANEL_SIZE)
        return read_from_panels(referents.panels, source, reference, count, values);
    return read_transposed(source, reference, count, values);
}

static bool read_converted(struct referents referents, struct reference reference, uint8_t type,
                           size_t count, uint8_t *values)
{
    const struct float_type *from = float_type_named(number_types[reference.type].name);
    const struct float_type *to = float_type_named(number_types[type].name);
    size_t step = reference.rows ? count : MIN(count, STRIP_SIZE / from->width);
    uint8_t *strip = allocate_aligned(step * from->width);
    bool good = strip;

    for (size_t done = 0; good && done < count; done += step) {
        step = MIN(step, count - done);
        if ((good = read_unconverted(referents, reference_after(reference, done), step, strip)))
            convert_floats(from, strip, step, to, values + done * to->width);
    }
    free(strip);
    return good;
}

bool reference_read(struct referents referents, struct reference reference, uint8_t type,
                    size_t count, uint8_t *values)
{
    return type == reference.type ? read_unconverted(referents, reference, count, values)
                                  : read_converted(referents, reference, type, count, values);
}
