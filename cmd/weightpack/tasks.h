/* Tasks on several threads, of which the first to fail ends all. */
#ifndef WEIGHTPACK_TASKS_H
#define WEIGHTPACK_TASKS_H

#include <stdbool.h>
#include <stddef.h>

/* As struct work. A task and a thread's space start zeroed, are used again as they are, and are
 * released at the end. Failures count in the order of the tasks. */
struct tasks {
    /* Sets `more` unless there is no further task. */
    bool (*take)(void *context, void *task, bool *more);
    bool (*run)(void *context, void *task, void *space);
    bool (*give)(void *context, void *task);
    void (*release_task)(void *task), (*release_space)(void *space);
    void *context;
    size_t task_size, space_size;
    size_t waiting; /* tasks beyond one a thread, so that a slow one does not hold up the rest */
};

bool tasks_run(const struct tasks *tasks, int threads);

#endif
