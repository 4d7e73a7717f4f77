#include "pairs.h"

#include "base/workers.h"
#include "cli/options.h"
#include "cli/process.h"
#include "codec/pack.h"
#include "io/progress.h"
#include "io/spool.h"

enum {
    MOST_HELD = 1024, /* twice the members that PAIR_LIMIT pairs need, and more */
    SPOOL_MEMORY = 16 << 20,
    BATCH = 1024, /* pairs that are packed before their rows are written */
};

struct pair {
    struct member *a, *b; /* the same, for a member's own figures */
    uint64_t joint;
    bool failed;
};

struct study {
    const struct backend *backend;
    pair_report *report;
    struct member members[MOST_HELD + 1];
    size_t count;
    struct source *spool;
    struct pair batch[BATCH];
    size_t batched;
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
    if (!member->failed && !member->extent.bytes && !input->cells)
        member->failed = !fail("has no bytes to compare%s", options.skip ? " past --skip" : "");
    if (member->failed)
        complain(input->source->path);
}

struct reader member_reader(const struct member *member)
{
    const struct stored *stored = &member->stored;

    return (struct reader){stored->source, stored->offset, .end = stored->offset + stored->bytes};
}

static uint64_t memory_of(void *context, size_t number)
{
    const struct study *study = context;
    const struct pair *pair = &study->batch[number];

    return study->backend->codec
        ->encode_cost(study->backend, pair->a->extent.bytes + pair->b->extent.bytes)
        .memory;
}

static bool pack_pair(void *context, size_t number)
{
    struct study *study = context;
    struct pair *pair = &study->batch[number];

    if (pair->failed)
        return true;
    struct reader both[] = {member_reader(pair->a), member_reader(pair->b)},
                  alone = member_reader(pair->a);
    pair->failed =
        !pack_readers(study->backend, both, LENGTH(both), &pair->joint) ||
        (pair->a == pair->b && !pack_readers(study->backend, &alone, 1, &pair->a->alone));
    if (pair->failed)
        complain(pair->a->input->source->path);
    return true;
}

static bool run_batch(struct study *study)
{
    if (!workers_each_within(study->batched, options_budget(), memory_of, pack_pair, study))
        return false;
    for (const struct pair *pair = study->batch; pair < study->batch + study->batched; pair++)
        if (pair->a == pair->b)
            pair->a->doubled = pair->failed ? 0 : pair->joint;
        else if (!pair->failed && pair->a->doubled && pair->b->doubled &&
                 !study->report(pair->a, pair->b, pair->joint))
            complain(pair->a->input->source->path);
    study->batched = 0;
    return !output_failed();
}

static bool add_pair(struct study *study, struct member *a, struct member *b)
{
    study->batch[study->batched++] = (struct pair){a, b, .failed = a->failed || b->failed};
    return study->batched < BATCH || run_batch(study);
}

/* Each member comes first on its own, and then the pairs from the greatest distance. */
static bool run_pairs(struct study *study, size_t most)
{
    struct member *members = study->members;
    bool good = true;

    for (size_t i = 0; good && i < study->count; i++)
        good = add_pair(study, &members[i], &members[i]);
    for (size_t distance = study->count - 1; distance; distance--)
        for (size_t i = 0; good && most && i + distance < study->count; i++, most--)
            good = add_pair(study, &members[i], &members[i + distance]);
    return good && run_batch(study);
}

void pairs_run(const struct backend *backend, size_t most, pair_report *report)
{
    struct study study = {backend, report, .spool = spool_create(SPOOL_MEMORY)};
    size_t needed = 2;

    collect(&study);
    while (needed * (needed - 1) / 2 < most)
        needed++;
    thin(&study, needed);
    progress_expect(UNBOUNDED);
    for (size_t i = 0; study.spool && i < study.count; i++)
        settle(&study, &study.members[i]);
    if (!study.spool || (study.count > 1 && !run_pairs(&study, most)))
        complain(NULL);
    for (size_t i = 0; i < study.count; i++)
        input_free(study.members[i].input);
    source_close(study.spool);
}
