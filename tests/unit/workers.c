#include <sched.h>
#include <stdatomic.h>

#include "base/workers.h"
#include "unit.h"

struct job {
    uint64_t count, taken, backlog;
    _Atomic uint64_t given;
};

struct task {
    uint64_t number, result;
};

static bool take(void *context, void *item, void *scratch)
{
    struct job *job = context;

    if (job->taken == job->count)
        return false;
    CHECK(job->taken - job->given < job->backlog);
    ((struct task *)item)->number = *(uint64_t *)scratch = job->taken++;
    return true;
}

static void run(void *context, void *item, void *scratch)
{
    struct task *task = item;

    (void)context;
    for (uint64_t turns = splitmix64(task->number) % 4; turns; turns--)
        sched_yield();
    task->result = splitmix64(*(uint64_t *)scratch);
}

static void give(void *context, void *item)
{
    struct job *job = context;
    const struct task *task = item;

    CHECK(task->number == job->given);
    CHECK(task->result == splitmix64(task->number));
    job->given++;
}

int main(void)
{
    for (int round = 0; round < 60; round++) {
        struct job job = {.count = draw(100), .backlog = 1 + draw(20)};
        struct work work = {take,       run, give, &job, sizeof(struct task), sizeof(uint64_t),
                            job.backlog};

        CHECK(workers_run(&work, 1 + (int)draw(9)));
        CHECK(job.given == job.count);
    }
    return 0;
}
