#include "repeats.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/workers.h"
#include "io/progress.h"
#include "stats/chunker.h"
#include "wpk/contents.h"

/* A chunk takes about 60 bytes of memory, so in a larger input the chunks are longer. */
enum { SPAN = 1 << 20, SHORTEST_MEAN = 8 << 10, MOST_CHUNKS = 1 << 20 };

/* A copy in the midst of numbers cuts their block in two. One of other bytes is left to zstd, if
 * that can see it. */
enum { LEAST_WHOLE_COPY = 32, LEAST_COPY = 16 << 10, ZSTD_REACH = 3 << 19 };

/* Every 64th place is remembered, so that one of 64 in a row meets any long repeat. */
enum { MATCH_STRIDE = 64, MATCH_BYTES = 16, MATCH_TABLE_BITS = 17 };

/* An entry of the table is 24 more bits of the hash, over a place in these steps, modulo 256. */
enum { DISTANCE_STEP = 64 << 10 };

struct chunk {
    uint64_t hash;
    size_t size;
    bool is_zeros;
};

struct span_task {
    const struct region *region;
    uint64_t offset;
    struct buffer bytes, chunks;
};

struct occurrence {
    uint64_t first, last;
    enum origin origin;
};

struct search {
    struct repeats *repeats;
    const struct regions *regions, *base, *scanned; /* the last is one of the others */
    size_t region;
    uint64_t offset;

    size_t mean_chunk;
    XXH3_state_t *digest, *folder_digest, *file_digest;
    struct intern_table hashes;
    struct buffer occurrences;
    struct copy run;
    uint8_t compared[SPAN];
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
    struct chunk chunk = {.hash = XXH3_64bits(bytes.bytes, bytes.size),
                          .size = bytes.size,
                          .is_zeros = !*bytes.bytes &&
                                      memcmp(bytes.bytes, bytes.bytes + 1, bytes.size - 1) == 0};

    return buffer_append(chunks, &chunk, sizeof chunk);
}

static bool cut_span(void *context, void *item, void *space)
{
    const struct search *search = context;
    struct span_task *task = item;
    struct chunker chunker = {.mean = search->mean_chunk, .sink = {add_chunk, &task->chunks}};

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

static uint32_t match_entry(uint64_t hash, uint64_t place)
{
    return (uint32_t)(hash >> 23 << 8 | place / DISTANCE_STEP % 256);
}

/* If any of the next places starts with bytes that were remembered: the steps since, rounded up. */
static uint8_t match_distance(const struct search *search, const uint8_t *bytes, uint64_t place)
{
    for (size_t i = 0; i < MATCH_STRIDE; i++) {
        uint64_t hash = match_hash(bytes + i);
        uint32_t own = match_entry(hash, place);
        uint32_t known = search->match_table[hash >> (64 - MATCH_TABLE_BITS)];

        if (own >> 8 == known >> 8)
            return (uint8_t)MIN((own - known) % 256 + 1, UINT8_MAX);
    }
    return 0;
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

            search->match_table[hash >> (64 - MATCH_TABLE_BITS)] = match_entry(hash, place);
        }
        if (at < size && !search->repeats->distances[probe])
            search->repeats->distances[probe] = match_distance(search, bytes + at, place);
    }
}

/* Numbers that are left must start with a row. */
static bool end_run(struct search *search, const struct region *region)
{
    struct copy run = search->run;
    uint64_t unit = region_unit(region);

    search->run.size = 0;
    if (region->row && region->row * unit <= LEAST_COPY)
        unit *= region->row;
    uint64_t lead = (unit - (run.offset - region->offset) % unit) % unit;
    if (run.size && run.origin == FROM_BASE &&
        !buffer_append(&search->repeats->base_matches, &run, sizeof run))
        return false;
    if (run.size <= lead)
        return true;
    run = (struct copy){run.offset + lead, (run.size - lead) / unit * unit, run.source + lead,
                        run.origin};
    return run.size < (run.size == region->size ? LEAST_WHOLE_COPY : LEAST_COPY) ||
           buffer_append(&search->repeats->copies, &run, sizeof run);
}

static bool add_to_run(struct search *search, const struct region *region, struct copy copy)
{
    struct copy *run = &search->run;

    if (run->size && run->origin == copy.origin && run->source + run->size == copy.source &&
        (copy.origin != FROM_ORIGINAL || copy.source + copy.size <= run->offset)) {
        run->size += copy.size;
        return true;
    }
    bool good = end_run(search, region);
    *run = copy;
    return good;
}

/* Hashes only suggest; the bytes decide. */
static bool try_source(struct search *search, const struct region *region, struct copy copy,
                       const uint8_t *bytes, bool *found)
{
    bool in_base = copy.origin == FROM_BASE;
    struct source *source = (in_base ? search->base : search->regions)->source;

    if (copy.source + copy.size > (in_base ? source->size : copy.offset))
        return true;
    if (!source_read_all(source, copy.source, search->compared, (size_t)copy.size))
        return false;
    *found = memcmp(search->compared, bytes, (size_t)copy.size) == 0;
    return !*found || add_to_run(search, region, copy);
}

/* `earlier` is NULL if the chunk is new. It may still go on with a run that was cut otherwise. */
static bool match_chunk(struct search *search, const struct region *region, uint64_t offset,
                        struct span chunk, bool is_zeros, const struct occurrence *earlier)
{
    struct copy run = search->run;
    struct copy copy = {.offset = offset,
                        .size = chunk.size,
                        .source = run.source + run.size,
                        .origin = run.origin};
    bool found = false;

    if (run.size && run.origin != FROM_ZEROS &&
        (!earlier || is_zeros || run.origin == FROM_BASE || earlier->first == copy.source) &&
        !try_source(search, region, copy, chunk.bytes, &found))
        return false;
    if (found)
        return true;
    copy.source = is_zeros || !earlier ? offset : earlier->first;
    copy.origin = is_zeros || !earlier ? FROM_ZEROS : earlier->origin;
    if (is_zeros)
        return add_to_run(search, region, copy);
    bool left_to_zstd = earlier && region->type == UNTYPED && copy.origin == FROM_ORIGINAL &&
                        offset - earlier->last <= ZSTD_REACH;
    return (!earlier || left_to_zstd || try_source(search, region, copy, chunk.bytes, &found)) &&
           (found || end_run(search, region));
}

static void add_to_digests(const struct search *search, const struct span_task *task)
{
    bool in_base = search->scanned == search->base;

    if (!in_base)
        XXH3_64bits_update(search->digest, task->bytes.data, task->bytes.size);
    if (!task->region->is_contents || !(in_base || search->repeats->is_folder))
        return;
    if (!in_base)
        XXH3_64bits_update(search->folder_digest, task->bytes.data, task->bytes.size);
    const struct buffer *files = search->scanned->files;
    struct listed_file *file = files_at(files, files_find(files, task->offset));
    if (task->offset == file->offset)
        XXH3_64bits_reset(search->file_digest);
    XXH3_64bits_update(search->file_digest, task->bytes.data, task->bytes.size);
    file->digest = XXH3_64bits_digest(search->file_digest);
}

static bool give_span(void *context, void *item)
{
    struct search *search = context;
    const struct span_task *task = item;
    const struct chunk *chunks = task->chunks.data;
    bool in_base = search->scanned == search->base;
    size_t at = 0, number;

    add_to_digests(search, task);
    if (!in_base)
        probe_recent_matches(search, task);
    for (size_t i = 0; i < task->chunks.size / sizeof *chunks; at += chunks[i++].size) {
        struct occurrence own = {.first = task->offset + at,
                                 .last = task->offset + at,
                                 .origin = in_base ? FROM_BASE : FROM_ORIGINAL};
        size_t known = search->hashes.count;

        if (!intern(&search->hashes, &chunks[i].hash, sizeof chunks[i].hash, &number) ||
            (number == known && !buffer_append(&search->occurrences, &own, sizeof own)))
            return false;
        struct occurrence *earlier = (struct occurrence *)search->occurrences.data + number;
        if (!in_base &&
            !match_chunk(search, task->region, own.first,
                         (struct span){(uint8_t *)task->bytes.data + at, chunks[i].size},
                         chunks[i].is_zeros, number < known ? earlier : NULL))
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

static bool scan(struct search *search, const struct regions *regions, int threads)
{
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
    return workers_run(&work, threads);
}

static size_t mean_chunk_for(uint64_t size)
{
    size_t mean = SHORTEST_MEAN;

    while (size / mean > MOST_CHUNKS && mean < SPAN / LONGEST_CHUNK_FACTOR)
        mean *= 2;
    return mean;
}

bool repeats_find(struct repeats *repeats, const struct regions *regions,
                  const struct regions *base, int threads)
{
    struct search *search = allocate(1, sizeof *search);
    uint64_t size = regions->source->size, seed;

    if (!search)
        return false;
    search->repeats = repeats;
    search->regions = regions;
    search->base = base;
    search->mean_chunk = mean_chunk_for(size + (base->source ? base->source->size : 0));
    bool good = (repeats->distances = allocate((size_t)(size / PROBE_SPACING + 1), 1)) &&
                (search->digest = digest_create(0)) && (search->file_digest = digest_create(0)) &&
                files_seed(regions->files, &seed) &&
                (search->folder_digest = digest_create(seed)) &&
                (!base->source || scan(search, base, threads)) && scan(search, regions, threads);
    if (good) {
        repeats->digest = XXH3_64bits_digest(search->digest);
        repeats->folder_digest = XXH3_64bits_digest(search->folder_digest);
    }
    XXH3_freeState(search->digest);
    XXH3_freeState(search->file_digest);
    XXH3_freeState(search->folder_digest);
    intern_free(&search->hashes);
    buffer_free(&search->occurrences);
    free(search);
    return good;
}

uint64_t repeats_recent_matches(const struct repeats *repeats, uint64_t offset, uint64_t size)
{
    uint64_t count = 0;

    for (uint64_t probe = offset / PROBE_SPACING; probe < (offset + size) / PROBE_SPACING; probe++)
        count += repeats->distances[probe] > 0;
    return count;
}

size_t repeats_reach(const struct repeats *repeats, uint64_t offset, uint64_t size, size_t most)
{
    size_t steps = 0;

    for (uint64_t probe = offset / PROBE_SPACING; probe < (offset + size) / PROBE_SPACING; probe++)
        if (repeats->distances[probe] <= most / DISTANCE_STEP)
            steps = MAX(steps, repeats->distances[probe]);
    return steps * DISTANCE_STEP;
}

void repeats_free(struct repeats *repeats)
{
    buffer_free(&repeats->copies);
    buffer_free(&repeats->base_matches);
    free(repeats->distances);
}
