/* The slowest backend can take longer than all the others together, so the order of work decides
 * the wall time. Extents come in batches, and a batch's cells start longest first. */
#include "matrix.h"

#include <stdlib.h>

#include "base/error.h"
#include "cli/batch.h"
#include "cli/process.h"
#include "io/progress.h"

struct cell {
    const struct batch_entry *entry;
    const struct backend *backend;
    struct cost *cost;
    struct encode_cost encode_cost;
};

struct matrix {
    const struct backends *backends;
    struct batch batch;
    struct cell *cells;
    struct cost *costs;
    size_t cell_count;
};

static int longest_first(const void *first, const void *second)
{
    const struct cell *a = first, *b = second;
    double a_time = a->encode_cost.nanoseconds_a_byte * (double)a->entry->extent.bytes;
    double b_time = b->encode_cost.nanoseconds_a_byte * (double)b->entry->extent.bytes;

    return (a_time < b_time) - (a_time > b_time);
}

static void plan(struct matrix *matrix)
{
    const struct backends *backends = matrix->backends;

    matrix->cell_count = 0;
    for (size_t i = 0; i < matrix->batch.count; i++) {
        const struct batch_entry *entry = &matrix->batch.entries[i];

        /* Each cell reads the extent; one reading of it is expected already. */
        progress_expect(entry->extent.bytes *
                        (backends->count - entry->extent.input->source->seekable));
        for (const struct backend *backend = backends->items;
             backend < backends->items + backends->count; backend++) {
            struct cost *cost = &matrix->costs[matrix->cell_count];

            *cost = (struct cost){.failed = true};
            matrix->cells[matrix->cell_count++] = (struct cell){
                entry, backend, cost, backend->codec->encode_cost(backend, entry->extent.bytes)};
        }
    }
    qsort(matrix->cells, matrix->cell_count, sizeof *matrix->cells, longest_first);
}

static uint64_t memory_of(void *context, size_t number)
{
    return ((struct matrix *)context)->cells[number].encode_cost.memory;
}

static bool run_cell(void *context, size_t number)
{
    const struct cell *cell = &((struct matrix *)context)->cells[number];
    const struct stored *stored = &cell->entry->stored;

    if (!roundtrip_run(cell->backend, stored->source, stored->offset, stored->bytes, cell->cost))
        complain(cell->entry->extent.input->source->path);
    return true;
}

void matrix_run(const struct backends *backends, struct budget budget, matrix_report *report)
{
    struct matrix matrix = {
        .backends = backends,
        .cells = allocate(BATCH_SIZE * backends->count, sizeof(struct cell)),
        .costs = allocate(BATCH_SIZE * backends->count, sizeof(struct cost)),
    };

    if (!matrix.cells || !matrix.costs)
        complain(NULL);
    while (matrix.cells && matrix.costs && batch_next(&matrix.batch)) {
        plan(&matrix);
        if (!workers_each_within(matrix.cell_count, budget, memory_of, run_cell, &matrix))
            complain(NULL);
        for (size_t i = 0; i < matrix.batch.count; i++)
            report(&matrix.batch.entries[i].extent, &matrix.costs[i * backends->count]);
    }
    free(matrix.cells);
    free(matrix.costs);
}
