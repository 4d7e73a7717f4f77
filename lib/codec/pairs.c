#include "codec/pairs.h"

#include "codec/pack.h"
#include "machine.h"
#include "options.h"
#include "process.h"
#include "progress.h"
#include "spool.h"
#include "workers.h"

enum {
    MOST_HELD = 1024, /* twice the members that PAIR_LIMIT pairs need, and more */
    SPOOL_MEMORY = 16 << 20,
};

struct study {
    const struct backend *backend;
    pair_report *report;
    struct member members[MOST_HELD + 1];
    size_t count, pairs_left;
    struct source *spool;
    size_t first, distance; /* of the next task */
};

struct task {
    struct member *a, *b; /* the same, for a member's own figures */
    uint64_t joint;
    bool failed;
};

/* Keeps `count` members at even steps from the first to the last. */
static void thin(struct study *study, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < study->count; i++) {
        if (count >= study->count || i == kept * (study->count - 1) / (count - 1))
            study->members[kept++] = study->members[i];
        else
            input_free(study->members[i].input);
    }
    study->count = kept;
}

/* A long table is thinned as it is read: every row at first, then every second, and so on. */
static void collect(struct study *study)
{
    struct input *latest = NULL;
    uint64_t row = 0, step = 1;

    for (struct input *input; (input = inputs_next()); row++) {
        if (latest)
            input_free(latest);
        latest = row % step ? input : NULL;
        if (!latest)
            study->members[study->count++].input = input;
        if (study->count > MOST_HELD) {
            thin(study, MOST_HELD / 2 + 1);
            step *= 2;
        }
    }
    if (latest)
        study->members[study->count++].input = latest;
}

/* Gives each member a seekable source. */
static void settle(struct study *study, struct member *member)
{
    const struct input *input = member->input;

    *member = (struct member){.input = member->input};
    member->failed = !input_store(input, input->offset, input->end, study->spool, &member->stored);
    member->extent = (struct extent){input, input->offset, member->stored.bytes};
    if (member->failed)
        complain(input->source->path);
}

static struct reader reader_of(const struct member *member)
{
    const struct stored *stored = &member->stored;

    return (struct reader){stored->source, stored->offset, .end = stored->offset + stored->bytes};
}

/* Each member comes first on its own, at distance 0; then the pairs, from the greatest distance. */
static bool take(void *context, void *item, void *scratch)
{
    struct study *study = context;

    (void)scratch;
    if (study->first + study->distance == study->count) {
        study->distance = (study->distance ? study->distance : study->count) - 1;
        study->first = 0;
        study->pairs_left = study->distance ? study->pairs_left : 0;
    }
    if (!study->pairs_left || output_failed())
        return false;
    study->pairs_left -= study->distance > 0;
    struct member *a = &study->members[study->first++];
    *(struct task *)item =
        (struct task){a, a + study->distance, .failed = a->failed || a[study->distance].failed};
    return true;
}

static void run(void *context, void *item, void *scratch)
{
    const struct study *study = context;
    struct task *task = item;

    (void)scratch;
    if (task->failed)
        return;
    struct reader both[] = {reader_of(task->a), reader_of(task->b)}, alone = reader_of(task->a);
    task->failed =
        !pack_readers(study->backend, both, LENGTH(both), &task->joint) ||
        (task->a == task->b && !pack_readers(study->backend, &alone, 1, &task->a->alone));
    if (task->failed)
        complain(task->a->input->source->path);
}

static void give(void *context, void *item)
{
    const struct study *study = context;
    const struct task *task = item;

    if (task->a == task->b)
        task->a->doubled = task->failed ? 0 : task->joint;
    else if (!task->failed && task->a->doubled && task->b->doubled)
        study->report(task->a, task->b, task->joint);
}

void pairs_run(const struct backend *backend, size_t most, pair_report *report)
{
    struct study study = {backend, report, .pairs_left = most, .spool = spool_create(SPOOL_MEMORY)};
    struct work work = {take, run, give, &study, sizeof(struct task), .backlog = 4096};
    uint64_t largest = 0;
    size_t needed = 2;

    collect(&study);
    while (needed * (needed - 1) / 2 < most)
        needed++;
    thin(&study, needed);
    progress_expect(UNBOUNDED);
    for (size_t i = 0; study.spool && i < study.count; i++) {
        settle(&study, &study.members[i]);
        largest = MAX(largest, study.members[i].extent.bytes);
    }
    uint64_t room = machine_memory() / 2 / backend->codec->appetite(backend, 2 * largest).memory;
    if (!study.spool ||
        (study.count > 1 && !workers_run(&work, (int)MAX(MIN(room, (uint64_t)options.jobs), 1))))
        complain(NULL);
    for (size_t i = 0; i < study.count; i++)
        input_free(study.members[i].input);
    source_close(study.spool);
}
