/* The slowest backend can take longer than all the others together, so the order of work decides
 * the wall time. Extents are collected in batches, and a batch's cells start longest first. */
#include "matrix.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/options.h"
#include "cli/process.h"
#include "io/progress.h"
#include "io/spool.h"

enum {
    BATCH = 128, /* extents */
    SPOOL_MEMORY = 16 << 20,
};

struct entry {
    struct extent extent;
    struct stored stored; /* a backend has to know the size beforehand, and the bytes afterwards */
    struct input *ends;   /* the input, if this is its last extent */
    bool wanted;
};

struct cell {
    const struct entry *entry;
    const struct backend *backend;
    struct cost *cost;
    struct encode_cost encode_cost;
};

struct matrix {
    const struct backends *backends;
    struct input *input; /* being cut into extents */
    struct cutter cutter;

    struct entry entries[BATCH];
    size_t entry_count;
    struct source *spool;
    struct cell *cells;
    struct cost *costs;
    size_t cell_count;
};

static bool collect(struct matrix *matrix)
{
    if (!matrix->input) {
        matrix->input = inputs_next();
        if (!matrix->input)
            return false;
        matrix->cutter = cutter_start(matrix->input, matrix->input->offset, matrix->input->end);
    }
    struct input *input = matrix->input;
    struct entry *entry = &matrix->entries[matrix->entry_count++];
    struct extent window;

    *entry = (struct entry){0};
    cutter_next(&matrix->cutter, &window);
    if (!matrix->spool)
        matrix->spool = spool_create(SPOOL_MEMORY);
    bool good = !output_failed() && matrix->spool &&
                input_store(input, window.offset, window.offset + window.bytes, matrix->spool,
                            &entry->stored);
    entry->extent = (struct extent){input, window.offset, entry->stored.bytes};
    if (!good)
        complain(input->source->path);
    entry->wanted = good && (entry->extent.bytes || !options.window);
    /* Each cell reads the extent; one reading of it is expected already. */
    progress_expect(entry->extent.bytes * (matrix->backends->count - input->source->seekable));
    if (!good || matrix->cutter.done || entry->extent.bytes < window.bytes) {
        entry->ends = input;
        matrix->input = NULL;
    }
    return true;
}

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
    for (size_t i = 0; i < matrix->entry_count; i++)
        for (size_t j = 0; j < backends->count && matrix->entries[i].wanted; j++) {
            const struct backend *backend = &backends->items[j];
            struct cost *cost = &matrix->costs[i * backends->count + j];

            *cost = (struct cost){.failed = true};
            matrix->cells[matrix->cell_count++] = (struct cell){
                .entry = &matrix->entries[i],
                .backend = backend,
                .cost = cost,
                .encode_cost =
                    backend->codec->encode_cost(backend, matrix->entries[i].extent.bytes),
            };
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

static void run_batch(struct matrix *matrix, struct budget budget, matrix_report *report)
{
    plan(matrix);
    if (!workers_each_within(matrix->cell_count, budget, memory_of, run_cell, matrix))
        complain(NULL);
    for (size_t i = 0; i < matrix->entry_count; i++) {
        const struct entry *entry = &matrix->entries[i];

        if (entry->wanted)
            report(&entry->extent, &matrix->costs[i * matrix->backends->count]);
        if (entry->ends)
            input_free(entry->ends);
    }
    fflush(stdout);
    output_check();
    source_close(matrix->spool);
    matrix->spool = NULL;
    matrix->entry_count = 0;
}

void matrix_run(const struct backends *backends, struct budget budget, matrix_report *report)
{
    struct matrix matrix = {
        .backends = backends,
        .cells = allocate(BATCH * backends->count, sizeof(struct cell)),
        .costs = allocate(BATCH * backends->count, sizeof(struct cost)),
    };
    bool more = matrix.cells && matrix.costs;

    if (!more)
        complain(NULL);
    while (more) {
        more = collect(&matrix);
        if (!more || matrix.entry_count == BATCH)
            run_batch(&matrix, budget, report);
    }
    free(matrix.cells);
    free(matrix.costs);
}
