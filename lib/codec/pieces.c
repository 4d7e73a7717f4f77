#include "codec/pieces.h"

#include <stdalign.h>

#include "base/error.h"
#include "base/workers.h"

struct task {
    struct piece piece;
    void (*release)(void *result);
    alignas(max_align_t) char result[];
};

struct run {
    struct streams streams;
    const struct block_job *job;

    struct piece filling[MOST_STREAMS];
    size_t stream;     /* of the bytes ahead */
    struct span ahead; /* not yet in a piece */
    bool ended;
    size_t finished; /* after the end: the streams whose last piece has gone */
};

/* Gives the stream's piece to the task, and starts the next in the task's old memory. */
static bool hand_over(struct run *run, size_t stream, struct piece *piece, bool last)
{
    struct piece *filling = &run->filling[stream];
    struct buffer spare = {piece->memory.data, .capacity = piece->memory.capacity};

    *piece = (struct piece){stream, last, filling->history, filling->memory, filling->offset};
    filling->offset += piece_bytes(piece).size;
    filling->memory = spare;
    filling->history = MIN(run->job->history, piece->memory.size);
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
        size_t room = filling->history + run->job->size - filling->memory.size;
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

static bool take(void *context, void *item, void *scratch, bool *more)
{
    (void)scratch;
    *more = false;
    return fill(context, &((struct task *)item)->piece, more);
}

static bool measure(void *context, void *item, void *scratch)
{
    const struct block_job *job = ((struct run *)context)->job;
    struct task *task = item;

    (void)scratch;
    task->release = job->release;
    return job->measure(job->context, &task->piece, task->result);
}

static bool collect(void *context, void *item)
{
    const struct block_job *job = ((struct run *)context)->job;
    struct task *task = item;

    return job->collect(job->context, &task->piece, task->result);
}

static void release(void *item)
{
    struct task *task = item;

    buffer_free(&task->piece.memory);
    if (task->release)
        task->release(task->result);
}

bool pieces_run(struct streams streams, const struct block_job *job, int threads)
{
    struct run run = {.streams = streams, .job = job};
    struct work work = {
        .take = take,
        .run = measure,
        .give = collect,
        .release_task = release,
        .context = &run,
        .task_size = sizeof(struct task) + job->result_size,
        .backlog = 2 * (size_t)threads + 1,
    };
    bool good = workers_run(&work, threads);

    for (size_t i = 0; i < MOST_STREAMS; i++)
        buffer_free(&run.filling[i].memory);
    return good;
}
