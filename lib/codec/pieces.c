#include "codec/pieces.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/workers.h"

struct task {
    struct piece *piece; /* NULL until the task is first used */
    alignas(max_align_t) char result[];
};

struct run {
    struct streams streams;
    const struct piecework *work;

    struct piece filling[MOST_STREAMS];
    size_t stream;     /* of the bytes ahead */
    struct span ahead; /* not yet in a piece */
    bool ended;
    size_t finished; /* after the end: the streams whose last piece has gone */

    struct piece *pool; /* one for each task */
    size_t pooled;
    atomic_bool failed;
    char cause[ERROR_SIZE];
};

static bool check(struct run *run, bool good)
{
    if (!good && !atomic_exchange(&run->failed, true))
        snprintf(run->cause, sizeof run->cause, "%s", error_cause());
    return good;
}

/* Gives the stream's piece to the task, and starts the next in the task's old memory. */
static bool hand_over(struct run *run, size_t stream, struct piece *piece, bool last)
{
    struct piece *filling = &run->filling[stream];
    struct buffer spare = {piece->memory.data, .capacity = piece->memory.capacity};

    *piece = (struct piece){stream, last, filling->history, filling->memory};
    filling->memory = spare;
    filling->history = MIN(run->work->history, piece->memory.size);
    return buffer_append_tail(&filling->memory, &piece->memory, filling->history);
}

/* A full piece waits for the next byte of its stream, which shows that it is not the last. */
static bool fill(struct run *run, struct piece *piece, bool *filled)
{
    while (!run->ended) {
        if (!run->ahead.size && !run->streams.next(run->streams.context, &run->stream, &run->ahead))
            return false;
        run->ended = !run->ahead.size;
        if (run->ended)
            break;
        struct piece *filling = &run->filling[run->stream];
        size_t room = filling->history + run->work->size - filling->memory.size;
        size_t size = MIN(room, run->ahead.size);
        if (!room)
            return *filled = hand_over(run, run->stream, piece, false);
        if (!buffer_reserve(&filling->memory, filling->memory.size + room) ||
            !buffer_append(&filling->memory, run->ahead.bytes, size))
            return false;
        span_skip(&run->ahead, size);
    }
    while (run->finished < MOST_STREAMS) {
        size_t stream = run->finished++;

        if (!stream || run->filling[stream].memory.size)
            return *filled = buffer_reserve(&run->filling[stream].memory, 1) &&
                             hand_over(run, stream, piece, true);
    }
    return true;
}

static bool take(void *context, void *item, void *scratch)
{
    struct run *run = context;
    struct task *task = item;
    bool filled = false;

    (void)scratch;
    if (!task->piece)
        task->piece = &run->pool[run->pooled++];
    return !run->failed && check(run, fill(run, task->piece, &filled)) && filled;
}

static void measure(void *context, void *item, void *scratch)
{
    struct run *run = context;
    struct task *task = item;

    (void)scratch;
    check(run, run->work->measure(run->work->context, task->piece, task->result));
}

static void collect(void *context, void *item)
{
    struct run *run = context;
    struct task *task = item;

    if (!run->failed)
        check(run, run->work->collect(run->work->context, task->piece, task->result));
}

bool pieces_run(struct streams streams, const struct piecework *work, int threads)
{
    size_t backlog = 2 * (size_t)threads + 1;
    struct run run = {streams, work, .pool = allocate(backlog, sizeof(struct piece))};
    struct work tasks = {
        take, measure, collect, &run, sizeof(struct task) + work->result_size, .backlog = backlog};

    check(&run, run.pool && workers_run(&tasks, threads));
    for (size_t i = 0; i < run.pooled; i++)
        buffer_free(&run.pool[i].memory);
    for (size_t i = 0; i < MOST_STREAMS; i++)
        buffer_free(&run.filling[i].memory);
    free(run.pool);
    return !run.failed || fail("%s", run.cause);
}
