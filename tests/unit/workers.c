#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/workers.h"
#include "unit.h"

enum stage { TAKING, RUNNING, GIVING, STAGES };

struct job {
    uint64_t count, taken, backlog;
    uint64_t fails_from[STAGES]; /* the number of the first task that fails in each stage */
    _Atomic uint64_t given;
};

struct task {
    uint64_t number, result;
    bool used;
};

static atomic_int unreleased;

static bool passes(const struct job *job, enum stage stage, uint64_t number)
{
    return number < job->fails_from[stage] || fail("%" PRIu64, number);
}

static bool take(void *context, void *item, void *scratch, bool *more)
{
    struct job *job = context;
    struct task *task = item;

    if (!(*more = job->taken < job->count))
        return true;
    CHECK(job->taken - job->given < job->backlog);
    unreleased += !task->used;
    task->used = true;
    task->number = *(uint64_t *)scratch = job->taken++;
    return passes(job, TAKING, task->number);
}

static bool run(void *context, void *item, void *scratch)
{
    struct task *task = item;

    for (uint64_t turns = splitmix64(task->number) % 4; turns; turns--)
        sched_yield();
    task->result = splitmix64(*(uint64_t *)scratch);
    return passes(context, RUNNING, task->number);
}

static bool give(void *context, void *item)
{
    struct job *job = context;
    const struct task *task = item;

    CHECK(task->number == job->given);
    CHECK(task->result == splitmix64(task->number));
    if (!passes(job, GIVING, task->number))
        return false;
    job->given++;
    return true;
}

static void release(void *item)
{
    unreleased -= ((struct task *)item)->used;
}

int main(void)
{
    for (int round = 0; round < 120; round++) {
        struct job job = {.count = draw(100), .backlog = 1 + draw(20)};
        struct work work = {
            .take = take,
            .run = run,
            .give = give,
            .release_task = release,
            .context = &job,
            .task_size = sizeof(struct task),
            .scratch_size = sizeof(uint64_t),
            .backlog = job.backlog,
        };
        uint64_t good = job.count;

        for (enum stage stage = 0; stage < STAGES; stage++) {
            job.fails_from[stage] = round % 2 ? draw(100) : UINT64_MAX;
            good = MIN(good, job.fails_from[stage]);
        }
        CHECK(workers_run(&work, 1 + (int)draw(9)) == (good == job.count));
        CHECK(job.given == good);
        CHECK(good == job.count || strtoull(error_cause(), NULL, 10) == good);
        CHECK(unreleased == 0);
    }
    return 0;
}
