/* The slowest backend can take longer than all the others together, so the order of work decides
 * the wall time. The cells start longest first. */
#include "matrix.h"

#include <stdlib.h>

#include "base/error.h"
#include "cli/process.h"

struct cell {
    struct measurement job;
    const struct input *input;
    struct cost *cost;
    struct encode_cost encode_cost;
};

static int longest_first(const void *first, const void *second)
{
    const struct cell *a = first, *b = second;
    double a_time = a->encode_cost.nanoseconds_per_byte * (double)a->job.input.bytes;
    double b_time = b->encode_cost.nanoseconds_per_byte * (double)b->job.input.bytes;

    return (a_time < b_time) - (a_time > b_time);
}

/* Each backend's share of the progress is its share of the time. */
static void plan_row(const struct matrix_settings *settings, const struct batch_entry *entry,
                     double weight, struct cell *cells, struct cost *costs)
{
    const struct backends *backends = settings->backends;
    double time = 0;

    for (size_t i = 0; i < backends->count; i++) {
        const struct backend *backend = &backends->items[i];

        cells[i] = (struct cell){{backend, entry->stored, .repeats = settings->repeats},
                                 entry->extent.input,
                                 &costs[i],
                                 backend->codec->encode_cost(backend, entry->stored.bytes)};
        time += cells[i].encode_cost.nanoseconds_per_byte;
    }
    for (size_t i = 0; i < backends->count; i++)
        cells[i].job.weight =
            weight * cells[i].encode_cost.nanoseconds_per_byte / time / settings->repeats;
}

static uint64_t memory_of(void *cells, size_t number)
{
    return ((struct cell *)cells)[number].encode_cost.memory;
}

static bool run_cell(void *cells, size_t number)
{
    const struct cell *cell = (struct cell *)cells + number;

    if (!roundtrip_run(&cell->job, cell->cost))
        complain(cell->input->source->path);
    return true;
}

void matrix_measure(const struct matrix_settings *settings, const struct batch_entry *entries,
                    size_t count, double weight, struct cost *costs)
{
    size_t across = settings->backends->count;
    struct cell *cells = allocate(count * across, sizeof *cells);

    for (size_t i = 0; i < count * across; i++)
        costs[i] = (struct cost){.failed = true};
    for (size_t i = 0; cells && i < count; i++)
        plan_row(settings, &entries[i], weight, cells + i * across, costs + i * across);
    if (cells)
        qsort(cells, count * across, sizeof *cells, longest_first);
    if (!cells ||
        !workers_each_within(count * across, settings->budget, memory_of, run_cell, cells))
        complain(NULL);
    free(cells);
}
