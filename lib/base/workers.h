/* Tasks done on several threads and delivered in order. */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A task is `task_size` bytes that start zeroed, and come back for reuse as they are. Each thread
 * has `scratch_size` bytes of its own, which `take` and `run` of one task share. */
struct work {
    /* Fills in the next task, or returns false at the end. One thread at a time. */
    bool (*take)(void *context, void *task, void *scratch);
    /* On many threads at once. */
    void (*run)(void *context, void *task, void *scratch);
    /* Optional. One thread at a time, in the order of taking. */
    void (*give)(void *context, void *task);
    void *context;
    size_t task_size, scratch_size;
    size_t backlog; /* the most tasks that may be taken but not yet given */
};

/* Works on this thread, and starts up to `threads` - 1 others as tasks turn up. Fails only if
 * there is no memory for even one task. */
bool workers_run(const struct work *work, int threads);

/* Calls `body` for each number below `count`, on up to that many threads, and stops at a failure.
 */
bool workers_each(size_t count, int threads, bool (*body)(void *context, size_t number),
                  void *context);

/* How much may run at once. */
struct budget {
    int threads;
    uint64_t memory;
};

/* workers_each for tasks that each need `memory`. The next to start is the lowest number that fits
 * beside those now running, and a task always fits alone. */
bool workers_each_within(size_t count, struct budget budget,
                         uint64_t (*memory)(void *context, size_t number),
                         bool (*body)(void *context, size_t number), void *context);

#endif
