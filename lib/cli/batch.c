#include "cli/batch.h"

#include <stdio.h>

#include "cli/options.h"
#include "cli/process.h"
#include "io/spool.h"

enum { SPOOL_MEMORY = 16 << 20, SPOOL_ENOUGH = 1 << 30 };

static void collect(struct batch *batch)
{
    if (!batch->input) {
        batch->input = inputs_next();
        batch->exhausted = !batch->input;
        if (batch->exhausted)
            return;
        batch->cutter = cutter_start(batch->input, batch->input->offset, batch->input->end);
    }
    struct input *input = batch->input;
    struct stored stored = {0};
    struct extent window;

    cutter_next(&batch->cutter, &window);
    if (!batch->spool)
        batch->spool = spool_create(SPOOL_MEMORY);
    bool good =
        !output_failed() && batch->spool &&
        input_store(input, window.offset, window.offset + window.bytes, batch->spool, &stored);
    if (!good)
        complain(input->source->path);
    else if (stored.bytes || !options.window)
        batch->entries[batch->count++] =
            (struct batch_entry){{input, window.offset, stored.bytes}, stored};
    if (!good || batch->cutter.done || stored.bytes < window.bytes) {
        batch->ended[batch->ended_count++] = input;
        batch->input = NULL;
    }
}

bool batch_next(struct batch *batch)
{
    while (batch->ended_count)
        input_free(batch->ended[--batch->ended_count]);
    source_close(batch->spool);
    batch->spool = NULL;
    if (batch->count) {
        fflush(stdout);
        output_check();
    }
    batch->count = 0;
    if (batch->exhausted)
        return false;
    while (!batch->exhausted && MAX(batch->count, batch->ended_count) < BATCH_SIZE &&
           !(batch->spool && batch->spool->size >= SPOOL_ENOUGH))
        collect(batch);
    return true;
}
