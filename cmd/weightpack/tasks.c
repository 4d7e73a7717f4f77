#include "tasks.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/workers.h"

struct slot {
    void *task; /* NULL until it is first used */
    bool failed;
    char cause[ERROR_SIZE];
};

struct run {
    const struct tasks *tasks;
    char *pool, *spaces;
    size_t pooled, threads;
    atomic_bool *busy; /* for each space */
    bool taken_last;
    atomic_bool failed;
    char cause[ERROR_SIZE];
};

static void check(struct slot *slot, bool good)
{
    slot->failed = !good;
    if (!good)
        snprintf(slot->cause, sizeof slot->cause, "%s", error_cause());
}

static bool take(void *context, void *item, void *scratch)
{
    struct run *run = context;
    struct slot *slot = item;
    bool more = false;

    (void)scratch;
    if (run->failed || run->taken_last)
        return false;
    if (!slot->task)
        slot->task = run->pool + run->tasks->task_size * run->pooled++;
    check(slot, run->tasks->take(run->tasks->context, slot->task, &more));
    run->taken_last = slot->failed;
    return more || slot->failed;
}

static void work(void *context, void *item, void *scratch)
{
    struct run *run = context;
    struct slot *slot = item;
    size_t space = 0;

    (void)scratch;
    if (slot->failed || run->failed)
        return;
    while (atomic_exchange(&run->busy[space], true))
        space = (space + 1) % run->threads;
    check(slot, run->tasks->run(run->tasks->context, slot->task,
                                run->spaces + space * run->tasks->space_size));
    run->busy[space] = false;
}

static void give(void *context, void *item)
{
    struct run *run = context;
    struct slot *slot = item;

    if (run->failed)
        return;
    if (!slot->failed)
        check(slot, run->tasks->give(run->tasks->context, slot->task));
    if (slot->failed)
        snprintf(run->cause, sizeof run->cause, "%s", slot->cause);
    run->failed = slot->failed;
}

bool tasks_run(const struct tasks *tasks, int threads)
{
    size_t count = (size_t)threads, backlog = threads > 1 ? count + tasks->waiting : 1;
    struct run run = {tasks, allocate(backlog, tasks->task_size),
                      allocate(count, tasks->space_size), .threads = count,
                      .busy = allocate(count, sizeof *run.busy)};
    bool good =
        run.pool && run.spaces && run.busy &&
        workers_run(&(struct work){take, work, give, &run, sizeof(struct slot), .backlog = backlog},
                    threads);

    for (size_t i = 0; i < run.pooled; i++)
        tasks->release_task(run.pool + i * tasks->task_size);
    for (size_t i = 0; run.spaces && tasks->release_space && i < count; i++)
        tasks->release_space(run.spaces + i * tasks->space_size);
    free(run.pool);
    free(run.spaces);
    free(run.busy);
    return good && (!run.failed || fail("%s", run.cause));
}
