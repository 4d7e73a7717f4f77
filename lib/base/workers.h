/* Tasks done on several threads and delivered in order. */
#ifndef BASE_WORKERS_H
#define BASE_WORKERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A task is `task_size` bytes that start zeroed, and come back for reuse as they are. Each thread
 * has `scratch_size` bytes of its own, which `take` and `run` of one task share. */
struct work {
    /* Fills in the next task, or clears `more` at the end. One thread at a time. */
    bool (*take)(void *context, void *task, void *scratch, bool *more);
    /* On many threads at once. */
    bool (*run)(void *context, void *task, void *scratch);
    /* Optional. One thread at a time, in the order of taking. */
    bool (*give)(void *context, void *task);
    /* Optional, and called at the end. A scratch that is to be released starts zeroed. */
    void (*release_task)(void *task), (*release_scratch)(void *scratch);
    void *context;
    size_t task_size, scratch_size;
    size_t backlog; /* the most tasks that may be taken but not yet given */
};

/* Works on this thread, and starts up to `threads` - 1 others as tasks turn up. A failure ends the
 * taking. The tasks before the earliest that failed are still given, and the cause is that one's.
 */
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
