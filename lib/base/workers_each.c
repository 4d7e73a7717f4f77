/* Parallel loops, within a budget of threads and memory. */
#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/workers.h"

struct loop {
    uint64_t (*memory)(void *context, size_t number); /* NULL if the tasks need none */
    bool (*run)(void *context, size_t number);
    void *context;
    size_t count, first_waiting;
    bool *started;

    pthread_mutex_t lock; /* guards this group */
    pthread_cond_t released;
    uint64_t limit, in_use;
};

struct task {
    size_t number;
    uint64_t memory;
};

static bool find_fitting(const struct loop *loop, struct task *task)
{
    for (size_t number = loop->first_waiting; number < loop->count; number++) {
        if (loop->started[number])
            continue;
        *task = (struct task){number, loop->memory ? loop->memory(loop->context, number) : 0};
        if (!loop->in_use || loop->in_use + task->memory <= loop->limit)
            return true;
    }
    return false;
}

static bool take(void *context, void *item, void *scratch, bool *more)
{
    struct loop *loop = context;
    struct task *task = item;

    (void)scratch;
    while (loop->first_waiting < loop->count && loop->started[loop->first_waiting])
        loop->first_waiting++;
    if (!(*more = loop->first_waiting < loop->count))
        return true;
    pthread_mutex_lock(&loop->lock);
    while (!find_fitting(loop, task))
        pthread_cond_wait(&loop->released, &loop->lock);
    loop->in_use += task->memory;
    loop->started[task->number] = true;
    pthread_mutex_unlock(&loop->lock);
    return true;
}

static bool run(void *context, void *item, void *scratch)
{
    struct loop *loop = context;
    const struct task *task = item;
    bool good = loop->run(loop->context, task->number);

    (void)scratch;
    pthread_mutex_lock(&loop->lock);
    loop->in_use -= task->memory;
    pthread_cond_signal(&loop->released);
    pthread_mutex_unlock(&loop->lock);
    return good;
}

bool workers_each_within(size_t count, struct budget budget,
                         uint64_t (*memory)(void *context, size_t number),
                         bool (*body)(void *context, size_t number), void *context)
{
    struct loop loop = {
        .memory = memory,
        .run = body,
        .context = context,
        .count = count,
        .started = allocate(count, sizeof(bool)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .released = PTHREAD_COND_INITIALIZER,
        .limit = budget.memory,
    };
    struct work work = {take, run, .context = &loop, .task_size = sizeof(struct task),
                        .backlog = SIZE_MAX};
    bool good = loop.started && workers_run(&work, (int)MIN((size_t)budget.threads, MAX(count, 1)));

    free(loop.started);
    return good;
}

bool workers_each(size_t count, int threads, bool (*body)(void *context, size_t number),
                  void *context)
{
    return workers_each_within(count, (struct budget){.threads = threads}, NULL, body, context);
}
