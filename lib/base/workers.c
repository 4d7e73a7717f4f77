#include "base/workers.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { STACK_SIZE = 1 << 20 };

#define NONE_FAILED UINT64_MAX

struct slot {
    struct slot *next;
    uint64_t number; /* in the order of taking */
    bool ready;
    alignas(max_align_t) char task[];
};

struct pool {
    const struct work *work;

    pthread_mutex_t taking; /* guards this group */
    bool exhausted;
    uint64_t taken;
    int started, limit;
    pthread_t *threads;

    pthread_mutex_t lock; /* guards this group */
    pthread_cond_t freed;
    struct slot *first, *last, *spare;
    size_t slots;
    bool giving;
    _Atomic uint64_t first_failed; /* may be read without the lock */
    struct error error;
};

/* Keeps this thread's cause if no earlier task has failed. */
static void note_failure(struct pool *pool, const struct slot *slot)
{
    pthread_mutex_lock(&pool->lock);
    if (slot->number < pool->first_failed) {
        pool->first_failed = slot->number;
        pool->error = *error_latest();
    }
    pthread_mutex_unlock(&pool->lock);
}

static void free_slot(const struct work *work, struct slot *slot)
{
    if (work->release_task)
        work->release_task(slot->task);
    free(slot);
}

/* NULL only if not even the first slot can be allocated. */
static struct slot *acquire(struct pool *pool)
{
    struct slot *slot = NULL;

    pthread_mutex_lock(&pool->lock);
    if (!pool->spare && pool->slots < pool->work->backlog) {
        slot = allocate(1, sizeof *slot + pool->work->task_size);
        pool->slots += slot != NULL;
    }
    if (!slot && pool->slots) {
        while (!pool->spare)
            pthread_cond_wait(&pool->freed, &pool->lock);
        slot = pool->spare;
        pool->spare = slot->next;
    }
    pthread_mutex_unlock(&pool->lock);
    return slot;
}

static void enqueue(struct pool *pool, struct slot *slot)
{
    slot->next = NULL;
    slot->ready = false;
    pthread_mutex_lock(&pool->lock);
    *(pool->first ? &pool->last->next : &pool->first) = slot;
    pool->last = slot;
    pthread_mutex_unlock(&pool->lock);
}

/* Whoever finishes the oldest task gives it and all that are ready behind it, so no thread waits
 * for its turn. */
static void deliver(struct pool *pool, struct slot *slot)
{
    pthread_mutex_lock(&pool->lock);
    slot->ready = true;
    while (!pool->giving && pool->first && pool->first->ready) {
        slot = pool->first;
        pool->first = slot->next;
        pool->giving = true;
        pthread_mutex_unlock(&pool->lock);
        if (pool->work->give && slot->number < pool->first_failed &&
            !pool->work->give(pool->work->context, slot->task))
            note_failure(pool, slot);
        pthread_mutex_lock(&pool->lock);
        pool->giving = false;
        slot->next = pool->spare;
        pool->spare = slot;
        pthread_cond_signal(&pool->freed);
    }
    pthread_mutex_unlock(&pool->lock);
}

static void *work_until_done(void *argument);

/* If a thread cannot be started, the others do its share. */
static void start_thread(struct pool *pool)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if (pthread_create(&pool->threads[pool->started], &attributes, work_until_done, pool) == 0)
        pool->started++;
    else
        pool->limit = pool->started;
    pthread_attr_destroy(&attributes);
}

/* Another task may fail while `take` waits, so that is checked after it too. */
static bool fill(struct pool *pool, struct slot *slot, void *scratch)
{
    bool more = pool->first_failed == NONE_FAILED;

    slot->number = pool->taken++;
    if (more && !pool->work->take(pool->work->context, slot->task, scratch, &more))
        note_failure(pool, slot);
    return more && pool->first_failed == NONE_FAILED;
}

static struct slot *take(struct pool *pool, void *scratch)
{
    pthread_mutex_lock(&pool->taking);
    struct slot *slot = pool->exhausted ? NULL : acquire(pool);
    if (slot && fill(pool, slot, scratch)) {
        enqueue(pool, slot);
        if (pool->started < pool->limit)
            start_thread(pool);
    } else if (slot) {
        pool->exhausted = true;
        free_slot(pool->work, slot);
        slot = NULL;
    }
    pthread_mutex_unlock(&pool->taking);
    return slot;
}

static void *work_until_done(void *argument)
{
    struct pool *pool = argument;
    const struct work *work = pool->work;
    void *scratch = allocate_aligned(work->scratch_size);

    if (!scratch)
        return NULL;
    if (work->release_scratch)
        memset(scratch, 0, work->scratch_size);
    for (struct slot *slot; (slot = take(pool, scratch));) {
        if (!work->run(work->context, slot->task, scratch))
            note_failure(pool, slot);
        deliver(pool, slot);
    }
    if (work->release_scratch)
        work->release_scratch(scratch);
    free(scratch);
    return NULL;
}

bool workers_run(const struct work *work, int threads)
{
    struct pool pool = {
        .work = work,
        .taking = PTHREAD_MUTEX_INITIALIZER,
        .limit = threads - 1,
        .threads = allocate((size_t)threads, sizeof(pthread_t)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .freed = PTHREAD_COND_INITIALIZER,
        .first_failed = NONE_FAILED,
    };

    if (pool.threads)
        work_until_done(&pool);
    for (int i = 0; i < pool.started; i++)
        pthread_join(pool.threads[i], NULL);
    for (struct slot *slot = pool.spare, *next; slot; slot = next) {
        next = slot->next;
        free_slot(work, slot);
    }
    free(pool.threads);
    if (pool.first_failed != NONE_FAILED)
        return error_restore(&pool.error);
    return pool.exhausted || fail_memory();
}
