/* Choosing the stretch of the base that a run of bytes without a type gets as its zstd prefix, as
 * in zstd --patch-from. zstd does the matching; this only finds where to look. */
#include "patches.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/hash.h"

/* A header between tensors is seldom worth it: a listing would then need the base. */
enum { SHORTEST_RUN = 64, SHORTEST_RUN_BESIDE_TENSORS = 16 << 10 };

/* Loading the prefix takes most of the time. So one run of each segment may get a whole stretch,
 * and any other only so many times its own size. In a stretch that is too long for that, a run gets
 * a margin around the place of the nearest match, or all it can if there is no match nearby. */
enum { PREFIX_FACTOR = 64, MARGIN = 2 << 20 };

struct stretch {
    uint64_t offset, end;
    uint64_t last_user; /* the end of the last segment that had all of it */
};

struct patcher {
    const struct plan *plan;
    struct buffer stretches; /* of the base's bytes without a type; none lies in two files */
    struct intern_table names;
    struct buffer named; /* the number of a base file for each of those names */
    bool *has_tensors;   /* for each file of the original */
};

/* The name without its folders and its digits, so that libz.so.1.3 finds libz.so.1.2.13. */
static uint64_t loose_hash(const char *name)
{
    uint64_t hash = 1;

    for (name = strrchr(name, '/') ? strrchr(name, '/') + 1 : name; *name; name++)
        if (!isdigit((unsigned char)*name) && *name != '.')
            hash = hash_add(hash, (unsigned char)*name);
    return hash;
}

static uint64_t exact_hash(const char *name)
{
    return hash_bytes(name, strlen(name));
}

static bool add_name(struct patcher *patcher, uint64_t hash, size_t file)
{
    size_t known = patcher->names.count, number;

    return intern(&patcher->names, &hash, sizeof hash, &number) &&
           (number < known || buffer_append(&patcher->named, &file, sizeof file));
}

static size_t file_named(const struct patcher *patcher, uint64_t hash)
{
    size_t number = intern_lookup(&patcher->names, &hash, sizeof hash);

    return number == SIZE_MAX ? SIZE_MAX : ((size_t *)patcher->named.data)[number];
}

static uint64_t tensor_bytes(const struct regions *regions, const struct listed_file *file)
{
    uint64_t bytes = 0;

    for (size_t i = file->size ? region_find(regions, file->offset) : regions->count;
         i < regions->count && region_at(regions, i)->offset < file->offset + file->size; i++)
        bytes += region_at(regions, i)->type == UNTYPED ? 0 : region_at(regions, i)->size;
    return bytes;
}

/* A file that is mostly not tensors is one stretch. */
static bool add_stretches(struct patcher *patcher, const struct listed_file *file)
{
    const struct regions *base = &patcher->plan->base;
    bool is_whole = tensor_bytes(base, file) < file->size / 2;
    struct stretch *last = NULL;

    for (size_t i = region_find(base, file->offset);
         i < base->count && region_at(base, i)->offset < file->offset + file->size; i++) {
        const struct region *region = region_at(base, i);

        if (region->type != UNTYPED && !is_whole)
            continue;
        if (!last || last->end != region->offset) {
            if (!(last = buffer_extend(&patcher->stretches, sizeof *last)))
                return false;
            *last = (struct stretch){.offset = region->offset};
        }
        last->end = region->offset + region->size;
    }
    return true;
}

struct patcher *patcher_create(const struct plan *plan)
{
    const struct buffer *files = plan->regions.files, *old_files = plan->base.files;
    struct patcher *patcher = allocate(1, sizeof *patcher);

    if (!patcher)
        return NULL;
    patcher->plan = plan;
    bool good = (patcher->has_tensors = allocate(files_count(files) + 1, sizeof(bool)));
    for (size_t i = 0; good && i < files_count(files); i++)
        patcher->has_tensors[i] =
            tensor_bytes(&plan->regions, files_at(files, i)) > files_at(files, i)->size / 2;
    for (size_t i = 0; good && old_files && i < files_count(old_files); i++) {
        const struct listed_file *file = files_at(old_files, i);

        good = add_name(patcher, exact_hash(file->name), i) &&
               add_name(patcher, loose_hash(file->name), i) &&
               (plan_leaves_out(plan, file->offset, file->size) || add_stretches(patcher, file));
    }
    if (good)
        return patcher;
    patcher_free(patcher);
    return NULL;
}

void patcher_free(struct patcher *patcher)
{
    if (!patcher)
        return;
    buffer_free(&patcher->stretches);
    intern_free(&patcher->names);
    buffer_free(&patcher->named);
    free(patcher->has_tensors);
    free(patcher);
}

static uint64_t distance_to(uint64_t offset, uint64_t start, uint64_t end)
{
    return offset < start ? start - offset : offset - MIN(offset, end);
}

static uint64_t distance_to_match(uint64_t offset, const struct copy *match)
{
    return distance_to(offset, match->offset, match->offset + match->size);
}

/* Of the chunks of this file that the base has too; NULL if there are none. */
static const struct copy *nearest_match(const struct plan *plan, const struct listed_file *file,
                                        uint64_t offset)
{
    const struct copy *matches = plan->repeats.base_matches.data, *nearest = NULL;
    size_t count = plan->repeats.base_matches.size / sizeof *matches;
    size_t next = count_up_to(offset, matches, count, sizeof *matches);

    for (size_t i = next - MIN(next, 1); i < MIN(next + 1, count); i++)
        if (matches[i].offset - file->offset < file->size &&
            (!nearest ||
             distance_to_match(offset, &matches[i]) < distance_to_match(offset, nearest)))
            nearest = &matches[i];
    return nearest;
}

/* The base's file of the same path, or with the nearest match, or of a like name, or its only one.
 */
static const struct listed_file *
counterpart(const struct patcher *patcher, const struct listed_file *file, const struct copy *match)
{
    const struct buffer *old_files = patcher->plan->base.files;
    size_t number = file_named(patcher, exact_hash(file->name));

    if (number == SIZE_MAX && match)
        number = files_find(old_files, match->source);
    if (number == SIZE_MAX)
        number = file_named(
            patcher, loose_hash(*file->name ? file->name : patcher->plan->regions.source->path));
    if (number == SIZE_MAX && files_count(old_files) == 1)
        number = 0;
    return number == SIZE_MAX ? NULL : files_at(old_files, number);
}

static struct stretch *nearest_stretch(const struct patcher *patcher, const struct listed_file *old,
                                       uint64_t place)
{
    struct stretch *stretches = patcher->stretches.data, *nearest = NULL;
    size_t count = patcher->stretches.size / sizeof *stretches;
    size_t next = count_up_to(place, stretches, count, sizeof *stretches);

    for (struct stretch *own = stretches + next - MIN(next, 1);
         own < stretches + MIN(next + 1, count); own++)
        if (own->offset - old->offset < old->size &&
            (!nearest || distance_to(place, own->offset, own->end) <
                             distance_to(place, nearest->offset, nearest->end)))
            nearest = own;
    return nearest;
}

/* Where the byte at `offset` may have been in the old file: as far from the match as it is now, or
 * else as far through the file. */
static uint64_t old_place(const struct listed_file *file, const struct listed_file *old,
                          const struct copy *match, uint64_t offset)
{
    if (!match)
        return old->offset + (uint64_t)((double)(offset - file->offset) / (double)file->size *
                                        (double)(old->size - 1));
    uint64_t place = match->source + offset - MIN(match->offset, match->source + offset);
    return MIN(MAX(place, old->offset), old->offset + old->size - 1);
}

/* At most `size` bytes of a stretch, as nearly around `middle` as they can be. */
static struct stretch around(struct stretch whole, uint64_t middle, uint64_t size)
{
    size = MIN(size, whole.end - whole.offset);
    uint64_t start = MIN(MAX(middle - MIN(middle, size / 2), whole.offset), whole.end - size);
    return (struct stretch){.offset = start, .end = start + size};
}

static bool is_uncopied(const struct planned_piece *piece)
{
    return piece->command.kind == LITERAL && piece->command.type == UNTYPED;
}

/* How many pieces a run has. It ends with bytes that are to be coded, and goes on through zeros and
 * through copies of what zstd will see. */
static size_t run_length(const struct planned_piece *pieces, size_t count, uint64_t file_end,
                         struct stretch seen)
{
    size_t length = 0;

    for (size_t i = 0; i < count && pieces[i].command.offset < file_end; i++) {
        const struct command *command = &pieces[i].command;
        bool is_seen = command->from.in_base && command->from.source >= seen.offset &&
                       command->from.source + command->size <= seen.end;

        if (command->type != UNTYPED || (command->kind == COPY && !is_seen))
            break;
        length = is_uncopied(&pieces[i]) ? i + 1 : length;
    }
    return length;
}

/* For a first piece that is uncopied. */
static void plan_run(struct patcher *patcher, struct planned_piece *pieces, size_t count,
                     uint64_t segment_end)
{
    const struct plan *plan = patcher->plan;
    uint64_t offset = pieces->command.offset;

    if (!region_at(&plan->regions, region_find(&plan->regions, offset))->is_contents)
        return;
    size_t number = files_find(plan->regions.files, offset);
    const struct listed_file *file = files_at(plan->regions.files, number);
    uint64_t middle = offset + pieces->command.size / 2;
    const struct copy *match = nearest_match(plan, file, middle);
    const struct listed_file *old = counterpart(patcher, file, match);
    if (!old)
        return;
    match = match && match->source - old->offset < old->size ? match : NULL;
    uint64_t place = old_place(file, old, match, offset);
    struct stretch *whole = nearest_stretch(patcher, old, place);
    if (!whole)
        return;

    size_t length =
        run_length(pieces, count, file->offset + file->size,
                   around(*whole, place + SEGMENT_LIMIT / 2,
                          whole->end - whole->offset <= PREFIX_LIMIT ? PREFIX_LIMIT
                                                                     : SEGMENT_LIMIT + 2 * MARGIN));
    uint64_t size = pieces[length - 1].command.offset + pieces[length - 1].command.size - offset;
    uint64_t most = MIN(PREFIX_FACTOR * size, PREFIX_LIMIT);
    if (size < (patcher->has_tensors[number] ? SHORTEST_RUN_BESIDE_TENSORS : SHORTEST_RUN))
        return;
    if (whole->end - whole->offset <= PREFIX_LIMIT) {
        most = whole->last_user == segment_end ? most : PREFIX_LIMIT;
        whole->last_user = segment_end;
    } else if (match && distance_to_match(middle, match) < SEGMENT_LIMIT) {
        most = MIN(most, size + 2 * MARGIN);
    }
    struct stretch prefix = around(*whole, place + size / 2, most);
    pieces->patch = (struct planned_patch){.source = prefix.offset,
                                           .prefix = (size_t)(prefix.end - prefix.offset),
                                           .size = (size_t)size,
                                           .piece_count = length};
}

void patcher_plan(struct patcher *patcher, const struct planned_segment *segment)
{
    struct planned_piece *pieces = plan_piece(patcher->plan, segment->first_piece);

    for (size_t i = 0; patcher->stretches.size && i < segment->piece_count;
         i += piece_span(&pieces[i]))
        if (is_uncopied(&pieces[i]))
            plan_run(patcher, &pieces[i], segment->piece_count - i,
                     segment->offset + segment->size);
}
