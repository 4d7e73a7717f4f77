#include "tpk/race.h"

#include <assert.h>

#include "machine.h"
#include "mix/survey.h"
#include "options.h"
#include "progress.h"
#include "spool.h"
#include "workers.h"

/* brotli-11 is the hungriest entrant. */
enum { SPOOL_MEMORY = 8 << 20, ENTRANT_MEMORY = 256 << 20 };

static bool is_same(const struct plan *a, const struct plan *b)
{
    uint8_t headers[2][TPK_HEADER_SIZE];

    tpk_write_header(&a->header, headers[0]);
    tpk_write_header(&b->header, headers[1]);
    return a->modes == b->modes && memcmp(headers[0], headers[1], TPK_HEADER_SIZE) == 0;
}

void race_enter(struct race *race, const struct plan *plan)
{
    for (size_t i = 0; i < race->count; i++)
        if (is_same(&race->entrants[i].plan, plan))
            return;
    assert(race->count < MOST_ENTRANTS);
    race->entrants[race->count++] = (struct entrant){*plan, .race = race};
}

static bool take_payload(void *context, struct span bytes)
{
    struct entrant *entrant = context;
    uint64_t least = entrant->race->least;

    entrant->size += bytes.size;
    if (least && entrant->size > least) {
        entrant->size = UINT64_MAX;
        return false;
    }
    return !entrant->spool || spool_sink(entrant->spool, bytes);
}

static bool run_entrant(void *context, size_t number)
{
    struct race *race = context;
    struct entrant *entrant = &race->entrants[number];

    if (entrant->size)
        return true;
    if (race->final && !(entrant->spool = spool_create(SPOOL_MEMORY)))
        return false;
    if (!plan_pack(&entrant->plan, race->picture, take_payload, entrant))
        return entrant->size == UINT64_MAX;
    if (entrant->plan.header.backend == TPK_MIX) {
        struct model_settings settings = tpk_model_settings(&entrant->plan.header);

        entrant->size = survey_score(&settings, entrant->size);
    }
    for (uint64_t least = race->least; race->final && (!least || entrant->size < least);)
        if (atomic_compare_exchange_weak(&race->least, &least, entrant->size))
            break;
    return true;
}

bool race_run(struct race *race)
{
    uint64_t threads = MIN(machine_memory() / 2 / ENTRANT_MEMORY, (uint64_t)options.jobs);

    progress_expect(UNBOUNDED);
    return workers_each(race->count, (int)MAX(threads, 1), run_entrant, race);
}

const struct entrant *race_place(const struct race *race, size_t place)
{
    for (const struct entrant *one = race->entrants; one < race->entrants + race->count; one++) {
        size_t ahead = 0;

        for (const struct entrant *other = race->entrants; other < race->entrants + race->count;
             other++)
            ahead += other->size < one->size || (other->size == one->size && other < one);
        if (ahead == place)
            return one;
    }
    return NULL;
}

void race_close(struct race *race)
{
    for (size_t i = 0; i < race->count; i++)
        source_close(race->entrants[i].spool);
}
