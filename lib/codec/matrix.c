/* The slowest backend can take longer than all the others together, so the order of work decides
 * the wall time. Extents are collected in batches, and a batch's trials start longest first. */
#include "codec/matrix.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "options.h"
#include "process.h"
#include "progress.h"
#include "spool.h"
#include "workers.h"

enum {
    BATCH = 128, /* extents; each may hold a file open */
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
    struct appetite appetite;
    bool started;
};

struct matrix {
    const struct backends *backends;
    struct input *input; /* being cut into extents, from `offset` on */
    uint64_t offset;

    struct entry entries[BATCH];
    size_t entry_count;
    struct source *spool;
    struct cell *cells;
    struct cost *costs;
    size_t cell_count, first_waiting;

    pthread_mutex_t lock;
    pthread_cond_t released;
    uint64_t memory_limit, memory;
};

static bool collect(struct matrix *matrix)
{
    if (!matrix->input) {
        matrix->input = inputs_next();
        if (!matrix->input)
            return false;
        matrix->offset = matrix->input->offset;
    }
    struct input *input = matrix->input;
    struct entry *entry = &matrix->entries[matrix->entry_count++];
    uint64_t end = input_row_end(input, matrix->offset), size = end - matrix->offset;

    *entry = (struct entry){0};
    if (!matrix->spool)
        matrix->spool = spool_create(SPOOL_MEMORY);
    bool good = !output_failed() && matrix->spool &&
                input_store(input, matrix->offset, end, matrix->spool, &entry->stored);
    entry->extent = (struct extent){input, matrix->offset, entry->stored.bytes};
    if (!good)
        complain(input->source->path);
    entry->wanted = good && (entry->extent.bytes || !options.window);
    /* Each trial reads the extent; one reading of it is expected already. */
    progress_expect(entry->extent.bytes * (matrix->backends->count - input->source->seekable));
    matrix->offset = end;
    if (!good || end == input->end || entry->extent.bytes < size) {
        entry->ends = input;
        matrix->input = NULL;
    }
    return true;
}

static int longest_first(const void *first, const void *second)
{
    const struct cell *a = first, *b = second;
    double a_time = a->appetite.nanoseconds_a_byte * (double)a->entry->extent.bytes;
    double b_time = b->appetite.nanoseconds_a_byte * (double)b->entry->extent.bytes;

    return (a_time < b_time) - (a_time > b_time);
}

static void plan(struct matrix *matrix)
{
    const struct backends *backends = matrix->backends;

    matrix->cell_count = matrix->first_waiting = 0;
    for (size_t i = 0; i < matrix->entry_count; i++)
        for (size_t j = 0; j < backends->count && matrix->entries[i].wanted; j++) {
            const struct backend *backend = &backends->items[j];
            struct cost *cost = &matrix->costs[i * backends->count + j];

            *cost = (struct cost){.failed = true};
            matrix->cells[matrix->cell_count++] = (struct cell){
                .entry = &matrix->entries[i],
                .backend = backend,
                .cost = cost,
                .appetite = backend->codec->appetite(backend, matrix->entries[i].extent.bytes),
            };
        }
    qsort(matrix->cells, matrix->cell_count, sizeof *matrix->cells, longest_first);
}

/* The longest waiting trial that fits beside those now running. */
static struct cell *next_fitting(struct matrix *matrix)
{
    for (size_t i = matrix->first_waiting; i < matrix->cell_count; i++) {
        struct cell *cell = &matrix->cells[i];

        if (!cell->started &&
            (!matrix->memory || matrix->memory + cell->appetite.memory <= matrix->memory_limit))
            return cell;
    }
    return NULL;
}

static bool take(void *context, void *task, void *scratch)
{
    struct matrix *matrix = context;
    struct cell *cell;

    (void)scratch;
    while (matrix->first_waiting < matrix->cell_count &&
           matrix->cells[matrix->first_waiting].started)
        matrix->first_waiting++;
    if (matrix->first_waiting == matrix->cell_count)
        return false;
    pthread_mutex_lock(&matrix->lock);
    while (!(cell = next_fitting(matrix)))
        pthread_cond_wait(&matrix->released, &matrix->lock);
    matrix->memory += cell->appetite.memory;
    pthread_mutex_unlock(&matrix->lock);
    cell->started = true;
    *(struct cell **)task = cell;
    return true;
}

static void run(void *context, void *task, void *scratch)
{
    struct matrix *matrix = context;
    const struct cell *cell = *(struct cell **)task;
    const struct entry *entry = cell->entry;

    (void)scratch;
    if (!trial_run(cell->backend, entry->stored.source, entry->stored.offset, entry->stored.bytes,
                   cell->cost))
        complain(entry->extent.input->source->path);
    pthread_mutex_lock(&matrix->lock);
    matrix->memory -= cell->appetite.memory;
    pthread_cond_signal(&matrix->released);
    pthread_mutex_unlock(&matrix->lock);
}

static void run_batch(struct matrix *matrix, matrix_report *report)
{
    struct work work = {take, run, .context = matrix, .task_size = sizeof(struct cell *),
                        .backlog = SIZE_MAX};

    plan(matrix);
    if (!workers_run(&work, options.jobs))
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

void matrix_run(const struct backends *backends, uint64_t memory, matrix_report *report)
{
    struct matrix matrix = {
        .backends = backends,
        .cells = allocate(BATCH * backends->count, sizeof(struct cell)),
        .costs = allocate(BATCH * backends->count, sizeof(struct cost)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .released = PTHREAD_COND_INITIALIZER,
        .memory_limit = memory,
    };
    bool more = matrix.cells && matrix.costs;

    if (!more)
        complain(NULL);
    while (more) {
        more = collect(&matrix);
        if (!more || matrix.entry_count == BATCH)
            run_batch(&matrix, report);
    }
    free(matrix.cells);
    free(matrix.costs);
}
