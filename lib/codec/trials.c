#include "codec/trials.h"

#include "io/spool.h"

enum { SPOOL_MEMORY = 8 << 20 };

struct running {
    struct trials *trials;
    struct trial *trial;
};

static bool take_output(void *context, struct span bytes)
{
    const struct running *running = context;
    struct trial *trial = running->trial;
    uint64_t least = running->trials->least;

    trial->score += bytes.size;
    if (least && trial->score > least) {
        trial->score = UINT64_MAX;
        return false;
    }
    return !trial->packed || spool_append(trial->packed, bytes.bytes, bytes.size);
}

static bool run_trial(void *context, size_t number)
{
    struct trials *trials = context;
    struct trial *trial = &trials->items[number];

    if (trial->score)
        return true;
    if (trials->keep && !(trial->packed = spool_create(SPOOL_MEMORY)))
        return false;
    if (!trials->pack(trials->context, number,
                      (struct sink){take_output, &(struct running){trials, trial}}))
        return trial->score == UINT64_MAX;
    trial->score += trial->score * trial->handicap / 1024;
    for (uint64_t least = trials->least; trials->keep && (!least || trial->score < least);)
        if (atomic_compare_exchange_weak(&trials->least, &least, trial->score))
            break;
    return true;
}

static uint64_t memory_of(void *context, size_t number)
{
    return ((struct trials *)context)->items[number].memory;
}

bool trials_run(struct trials *trials)
{
    return workers_each_within(trials->count, trials->budget, memory_of, run_trial, trials);
}

size_t trials_ranked(const struct trials *trials, size_t rank)
{
    const struct trial *items = trials->items;
    size_t number = 0;

    for (; number + 1 < trials->count; number++) {
        size_t ahead = 0;

        for (size_t other = 0; other < trials->count; other++)
            ahead += items[other].score < items[number].score ||
                     (items[other].score == items[number].score && other < number);
        if (ahead == rank)
            break;
    }
    return number;
}

void trials_close(struct trials *trials)
{
    for (size_t i = 0; i < trials->count; i++)
        source_close(trials->items[i].packed);
}
