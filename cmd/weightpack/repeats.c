#include "repeats.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/workers.h"
#include "io/progress.h"
#include "stats/chunker.h"
#include "stats/digest.h"
#include "wpk/format.h"

enum { SPAN = 1 << 20, MEAN_CHUNK = 8 << 10, MOST_THREADS = 8 };

/* A copy in the midst of numbers cuts their block in two. One of other bytes is left to zstd, if
 * that can see it. */
enum { LEAST_WHOLE_COPY = 32, LEAST_COPY = 16 << 10, ZSTD_REACH = 3 << 19 };

/* Every 64th place is remembered, so that one of 64 in a row meets any long repeat. */
enum { MATCH_STRIDE = 64, MATCH_BYTES = 16, MATCH_TABLE_BITS = 17 };

struct chunk {
    uint64_t hash, size;
};

struct span_task {
    const struct region *region;
    uint64_t offset;
    struct buffer bytes, chunks;
};

struct occurrence {
    uint64_t first, last;
    bool in_base;
};

struct search {
    struct repeats *repeats;
    const struct regions *regions, *base, *scanned; /* the last is one of the others */
    size_t region;
    uint64_t offset;

    XXH3_state_t *digest;
    struct intern_table hashes;
    struct buffer occurrences;
    struct copy run;
    size_t own_copies;
    uint8_t compared[LONGEST_CHUNK_FACTOR * MEAN_CHUNK];
    uint32_t match_table[1 << MATCH_TABLE_BITS];
};

static bool take_span(void *context, void *item, void *scratch, bool *more)
{
    struct search *search = context;
    struct span_task *task = item;

    (void)scratch;
    if (!(*more = search->region < search->scanned->count))
        return true;
    task->region = region_at(search->scanned, search->region);
    task->offset = search->offset;
    task->bytes.size = (size_t)MIN(SPAN, task->region->offset + task->region->size - task->offset);
    search->offset += task->bytes.size;
    search->region += search->offset == task->region->offset + task->region->size;
    return buffer_reserve(&task->bytes, task->bytes.size);
}

static bool add_chunk(void *chunks, struct span bytes)
{
    return buffer_append(chunks, &(struct chunk){XXH3_64bits(bytes.bytes, bytes.size), bytes.size},
                         sizeof(struct chunk));
}

static bool cut_span(void *context, void *item, void *space)
{
    const struct search *search = context;
    struct span_task *task = item;
    struct chunker chunker = {MEAN_CHUNK, .sink = {add_chunk, &task->chunks}};

    (void)space;
    task->chunks.size = 0;
    progress_add(task->bytes.size);
    bool good = source_read_all(search->scanned->source, task->offset, task->bytes.data,
                                task->bytes.size) &&
                chunker_add(&chunker, buffer_span(&task->bytes)) && chunker_flush(&chunker);
    chunker_free(&chunker);
    return good;
}

static uint64_t match_hash(const uint8_t *bytes)
{
    return hash_add(load_le(bytes, 8) * HASH_GOLDEN, load_le(bytes + 8, 8));
}

/* Whether any of the next places starts with bytes that were remembered. */
static bool has_recent_match(const struct search *search, const uint8_t *bytes)
{
    for (size_t i = 0; i < MATCH_STRIDE; i++) {
        uint64_t hash = match_hash(bytes + i);

        if (search->match_table[hash >> (64 - MATCH_TABLE_BITS)] == (uint32_t)(hash >> 15))
            return true;
    }
    return false;
}

static void probe_recent_matches(struct search *search, const struct span_task *task)
{
    const uint8_t *bytes = task->bytes.data;
    size_t size = task->bytes.size - MIN(task->bytes.size, MATCH_STRIDE + MATCH_BYTES - 1), at = 0;

    for (uint64_t probe = task->offset / PROBE_SPACING; at < size; probe++) {
        uint64_t place = probe * PROBE_SPACING + probe * 97 * MATCH_STRIDE % PROBE_SPACING;

        if (place + MATCH_STRIDE <= task->offset)
            continue;
        for (size_t end = (size_t)MIN(size, place - MIN(place, task->offset)); at < end;
             at += MATCH_STRIDE) {
            uint64_t hash = match_hash(bytes + at);

            search->match_table[hash >> (64 - MATCH_TABLE_BITS)] = (uint32_t)(hash >> 15);
        }
        if (at < size && has_recent_match(search, bytes + at))
            search->repeats->recent_matches[probe / 8] |= (uint8_t)(1 << probe % 8);
    }
}

/* Numbers that are left must start with a row. */
static bool end_run(struct search *search, const struct region *region)
{
    struct copy run = search->run;
    uint64_t unit = region->type == UNTYPED ? 1 : number_types[region->type].size;

    search->run.size = 0;
    if (region->row && region->row * unit <= LEAST_COPY)
        unit *= region->row;
    uint64_t lead = (unit - (run.offset - region->offset) % unit) % unit;
    if (run.size <= lead)
        return true;
    run = (struct copy){run.offset + lead, (run.size - lead) / unit * unit, run.source + lead,
                        run.from_base};
    if (run.size < (run.size == region->size ? LEAST_WHOLE_COPY : LEAST_COPY) ||
        (!run.from_base && search->own_copies == KEPT_RANGE_LIMIT))
        return true;
    search->own_copies += !run.from_base;
    return buffer_append(&search->repeats->copies, &run, sizeof run);
}

/* Hashes only suggest; the bytes decide. */
static bool try_source(struct search *search, const struct region *region, struct copy copy,
                       const uint8_t *bytes, bool *found)
{
    struct source *source = (copy.from_base ? search->base : search->regions)->source;
    struct copy *run = &search->run;
    bool extends = run->size && run->from_base == copy.from_base &&
                   run->source + run->size == copy.source &&
                   (copy.from_base || copy.source + copy.size <= run->offset);

    if (*found || copy.source + copy.size > (copy.from_base ? source->size : copy.offset))
        return true;
    if (!source_read_all(source, copy.source, search->compared, (size_t)copy.size))
        return false;
    if (!(*found = memcmp(search->compared, bytes, (size_t)copy.size) == 0))
        return true;
    if (extends) {
        run->size += copy.size;
        return true;
    }
    bool good = end_run(search, region);
    *run = copy;
    return good;
}

/* `earlier` is NULL if the chunk is new. It may still go on with a run that was cut otherwise. */
static bool match_chunk(struct search *search, const struct region *region, uint64_t offset,
                        struct span chunk, const struct occurrence *earlier)
{
    struct copy run = search->run,
                next = {offset, chunk.size, run.source + run.size, run.from_base};
    bool found = false,
         continues = run.size && (!earlier || run.from_base || earlier->first == next.source);

    return (!earlier || region->old == NOWHERE ||
            try_source(
                search, region,
                (struct copy){offset, chunk.size, region->old + offset - region->offset, true},
                chunk.bytes, &found)) &&
           (!continues || try_source(search, region, next, chunk.bytes, &found)) &&
           (!earlier ||
            (region->type == UNTYPED && !earlier->in_base &&
             offset - earlier->last <= ZSTD_REACH) ||
            try_source(search, region,
                       (struct copy){offset, chunk.size, earlier->first, earlier->in_base},
                       chunk.bytes, &found)) &&
           (found || end_run(search, region));
}

static bool give_span(void *context, void *item)
{
    struct search *search = context;
    const struct span_task *task = item;
    const struct chunk *chunks = task->chunks.data;
    bool in_base = search->scanned == search->base;
    size_t at = 0, number;

    XXH3_64bits_update(search->digest, task->bytes.data, task->bytes.size);
    if (!in_base)
        probe_recent_matches(search, task);
    for (size_t i = 0; i < task->chunks.size / sizeof *chunks; at += (size_t)chunks[i++].size) {
        struct occurrence own = {task->offset + at, task->offset + at, in_base};
        size_t known = search->hashes.count;

        if (!intern(&search->hashes, &chunks[i].hash, sizeof chunks[i].hash, &number) ||
            (number == known && !buffer_append(&search->occurrences, &own, sizeof own)))
            return false;
        struct occurrence *earlier = (struct occurrence *)search->occurrences.data + number;
        if (!in_base &&
            !match_chunk(search, task->region, own.first,
                         (struct span){(uint8_t *)task->bytes.data + at, (size_t)chunks[i].size},
                         number < known ? earlier : NULL))
            return false;
        earlier->last = own.first;
    }
    return task->offset + at < task->region->offset + task->region->size ||
           end_run(search, task->region);
}

static void release_span(void *item)
{
    buffer_free(&((struct span_task *)item)->bytes);
    buffer_free(&((struct span_task *)item)->chunks);
}

static bool scan(struct search *search, const struct regions *regions, int threads,
                 uint64_t *digest)
{
    threads = MIN(threads, MOST_THREADS);
    struct work work = {
        .take = take_span,
        .run = cut_span,
        .give = give_span,
        .release_task = release_span,
        .context = search,
        .task_size = sizeof(struct span_task),
        .backlog = (size_t)threads + 2,
    };

    search->scanned = regions;
    search->region = search->offset = 0;
    XXH3_64bits_reset(search->digest);
    bool good = workers_run(&work, threads);
    *digest = XXH3_64bits_digest(search->digest);
    return good;
}

static int by_offset(const void *first, const void *second)
{
    const struct kept_range *a = first, *b = second;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool find_kept(struct repeats *repeats)
{
    const struct copy *copies = repeats->copies.data;
    size_t count = 0, merged = 0;

    for (size_t i = 0; i < repeats->copies.size / sizeof *copies; count += !copies[i++].from_base)
        if (!copies[i].from_base &&
            !buffer_append(
                &repeats->kept,
                &(struct kept_range){copies[i].source, copies[i].source + copies[i].size},
                sizeof(struct kept_range)))
            return false;
    struct kept_range *ranges = repeats->kept.data;
    if (count)
        qsort(ranges, count, sizeof *ranges, by_offset);
    for (size_t i = 0; i < count; i++)
        if (merged && ranges[i].offset <= ranges[merged - 1].end)
            ranges[merged - 1].end = MAX(ranges[merged - 1].end, ranges[i].end);
        else
            ranges[merged++] = ranges[i];
    repeats->kept.size = merged * sizeof *ranges;
    return true;
}

bool repeats_find(struct repeats *repeats, const struct regions *regions,
                  const struct regions *base, int threads)
{
    struct search *search = allocate(1, sizeof *search);

    if (!search)
        return false;
    search->repeats = repeats;
    search->regions = regions;
    search->base = base;
    bool good = (repeats->recent_matches =
                     allocate((size_t)(regions->source->size / PROBE_SPACING / 8 + 1), 1)) &&
                ((search->digest = XXH3_createState()) || fail(NO_MEMORY)) &&
                (!base || scan(search, base, threads, &repeats->base_digest)) &&
                scan(search, regions, threads, &repeats->digest) && find_kept(repeats);
    XXH3_freeState(search->digest);
    intern_free(&search->hashes);
    buffer_free(&search->occurrences);
    free(search);
    return good;
}

uint64_t repeats_recent_matches(const struct repeats *repeats, uint64_t offset, uint64_t size)
{
    uint64_t count = 0;

    for (uint64_t probe = offset / PROBE_SPACING; probe < (offset + size) / PROBE_SPACING; probe++)
        count += repeats->recent_matches[probe / 8] >> probe % 8 & 1;
    return count;
}

void repeats_free(struct repeats *repeats)
{
    buffer_free(&repeats->copies);
    buffer_free(&repeats->kept);
    free(repeats->recent_matches);
}
