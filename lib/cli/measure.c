#include "cli/measure.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "base/workers.h"
#include "cli/options.h"
#include "cli/process.h"
#include "io/spool.h"

enum {
    TASK_TALLIES = 256 << 10, /* bytes; with small windows this ends a task before its block does */
    BACKLOG_BYTES = 4 << 20,
    BACKLOG_TASKS = 256,
    HELD_LIMIT = 64 << 20, /* a longer row of a pipe is measured as it comes */
    READ_AHEAD = 4,        /* blocks, for a measure that takes them in order */
};

/* Whole windows that fit one block, a block of a longer row, or all of a row that is streamed. */
struct task {
    struct input *input;
    uint64_t offset, end;
    struct reader reader;
    struct source *held; /* its bytes, if they came through a pipe and wait for a thread */
    bool last;           /* of its input */
    bool done, failed;
    struct error error;
    alignas(max_align_t) char tallies[];
};

struct run {
    const struct measure *measure;
    size_t stride, most_tallies;
    uint64_t held_limit;

    struct input *input; /* being cut into tasks, from `offset` on */
    uint64_t offset;
    _Atomic(struct input *) abandoned; /* has failed, so needs no more tasks */

    struct extent open; /* the row being merged, if it has bytes */
    void *merged;
};

static uint64_t task_end(const struct run *run)
{
    struct cutter cutter = cutter_start(run->input, run->offset, run->input->end);
    uint64_t block_end = run->offset + READER_BLOCK;
    struct extent extent;

    if (cutter.edge > block_end)
        return run->measure->stream ? cutter.edge : block_end;
    for (size_t count = 0; count < run->most_tallies && cutter.edge <= block_end; count++)
        if (!cutter_next(&cutter, &extent))
            break;
    return cutter.offset;
}

static bool tally_block(const struct run *run, struct task *task)
{
    const struct measure *measure = run->measure;
    struct cutter cutter = cutter_start(task->input, task->offset, task->end);
    struct span block = task->reader.ahead;
    char *tally = task->tallies;

    for (struct extent extent; cutter_next(&cutter, &extent); tally += run->stride) {
        struct reader piece = {.ahead = {block.bytes, (size_t)extent.bytes}};

        span_skip(&block, piece.ahead.size);
        if (measure->count ? !measure->count(task->input, piece.ahead, tally)
                           : !measure->stream(&piece, tally))
            return false;
    }
    return true;
}

static void note_failure(struct task *task)
{
    task->done = task->failed = true;
    task->error = *error_latest();
}

static bool is_streamed(const struct task *task)
{
    return task->end - task->offset > READER_BLOCK;
}

static void read_block(struct task *task)
{
    reader_fill(&task->reader);
    task->end = task->reader.end;
    if (task->reader.failed)
        note_failure(task);
}

/* A failure ends only the task's input, so it is kept in the task. */
static bool run_task(void *context, void *item, void *scratch)
{
    const struct run *run = context;
    struct task *task = item;

    if (task->held) {
        task->reader = (struct reader){task->held, .end = task->held->size, .block = scratch,
                                       .capacity = READER_BLOCK};
        if (!task->done && !run->measure->stream(&task->reader, task->tallies))
            note_failure(task);
        source_close(task->held);
        task->held = NULL;
        task->done = true;
    }
    if (!task->done && is_streamed(task)) {
        if (!run->measure->stream(&task->reader, task->tallies))
            note_failure(task);
        task->end = task->reader.end;
        task->done = true;
    }
    if (!task->done)
        read_block(task);
    if (!task->done && !run->measure->in_order.write && !tally_block(run, task))
        note_failure(task);
    return true;
}

static bool can_hold(const struct run *run, const struct task *task)
{
    return options.jobs > 1 && task->end - task->offset <= run->held_limit;
}

static void hold(struct task *task)
{
    task->held = spool_create((size_t)(task->end - task->offset));
    task->reader.quiet = true;
    for (struct span block; task->held && !task->failed && reader_next(&task->reader, &block);)
        if (!spool_append(task->held, block.bytes, block.size))
            note_failure(task);
    if (!task->held || task->reader.failed)
        note_failure(task);
    task->end = task->reader.end;
}

static bool take_task(void *context, void *item, void *scratch, bool *more)
{
    struct run *run = context;
    struct task *task = item;

    if (!run->input) {
        run->input = inputs_next();
        if (!(*more = run->input))
            return true;
        run->offset = run->input->offset;
    }
    uint64_t end = task_end(run);
    task->input = run->input;
    task->offset = run->offset;
    task->end = end;
    task->reader = input_reader(run->input, run->offset, end);
    task->reader.ahead.bytes = task->reader.block =
        run->measure->in_order.write ? (void *)task->tallies : scratch;
    task->reader.capacity = READER_BLOCK;
    task->done = task->failed = run->abandoned == run->input || output_failed();

    /* Each thread reads its own part of a file, but a pipe has to be read now, in turn. */
    if (!task->done && !run->input->source->seekable) {
        if (is_streamed(task) && can_hold(run, task))
            hold(task);
        else if (is_streamed(task))
            run_task(run, task, scratch);
        else
            read_block(task);
    }
    task->last = task->failed || task->end < end || end == run->input->end;
    run->offset = end;
    if (task->last)
        run->input = NULL;
    return true;
}

/* Reports a piece that is a whole row; merges any other until its row is complete. */
static bool give_piece(struct run *run, struct extent piece, void *tally, bool ends_row)
{
    const struct measure *measure = run->measure;

    if (run->open.bytes) {
        if (measure->merge)
            measure->merge(run->merged, tally);
        piece = (struct extent){piece.input, run->open.offset, run->open.bytes + piece.bytes};
        tally = run->merged;
    } else if (!ends_row) {
        memcpy(run->merged, tally, measure->tally_size);
    }
    run->open = ends_row ? (struct extent){0} : piece;
    return !ends_row || (options.window && !piece.bytes) || measure->report(&piece, tally);
}

static bool give_pieces(struct run *run, struct task *task)
{
    struct cutter cutter = cutter_start(task->input, task->offset, task->end);
    struct sink in_order = run->measure->in_order;
    char *tally = task->tallies;

    if (task->failed)
        return error_restore(&task->error);
    for (struct extent piece; cutter_next(&cutter, &piece); tally += run->stride)
        if ((in_order.write &&
             !sink_write(in_order, task->reader.block + (piece.offset - task->offset),
                         (size_t)piece.bytes)) ||
            !give_piece(run, piece, tally, cutter.complete || task->last))
            return false;
    return true;
}

static bool give_task(void *context, void *item)
{
    struct run *run = context;
    struct task *task = item;
    struct input *input = task->input;

    if (run->abandoned != input && !give_pieces(run, task)) {
        complain(input->source->path);
        run->abandoned = input;
        run->open = (struct extent){0};
    }
    if (!task->last)
        return true;
    struct extent whole = {input, input->offset, task->end - input->offset};
    if (run->measure->conclude && !run->measure->conclude(run->abandoned ? NULL : &whole))
        complain(input->source->path);
    run->abandoned = NULL;
    input_free(input);
    return true;
}

int measure_run(const struct measure *measure)
{
    size_t align = alignof(max_align_t), stride = (measure->tally_size + align - 1) / align * align;
    uint64_t windows = options.window ? READER_BLOCK / options.window + 1 : 1;
    struct run run = {
        .measure = measure,
        .stride = stride,
        .held_limit =
            measure->stream ? MIN(HELD_LIMIT, machine_memory() / 8 / (uint64_t)options.jobs) : 0,
        .most_tallies = (size_t)MIN(windows, TASK_TALLIES / MAX(stride, 1) + 1),
    };
    struct work work = {
        .take = take_task,
        .run = run_task,
        .give = give_task,
        .context = &run,
        .task_size = sizeof(struct task) +
                     (measure->in_order.write ? READER_BLOCK : run.most_tallies * stride),
        .scratch_size = measure->in_order.write ? 0 : READER_BLOCK,
    };

    work.backlog =
        measure->in_order.write
            ? READ_AHEAD
            : MIN(MAX(BACKLOG_BYTES / work.task_size, 2 * (size_t)options.jobs), BACKLOG_TASKS);
    if (carry_start_rows()) {
        run.merged = allocate(1, stride);
        if (!run.merged || !workers_run(&work, (int)MIN((size_t)options.jobs, work.backlog)))
            complain(NULL);
        free(run.merged);
    }
    return process_finish();
}
