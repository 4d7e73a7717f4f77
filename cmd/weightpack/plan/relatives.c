#include "relatives.h"

#include <stdlib.h>

#include "keys.h"
#include "wpk/codings/codings.h"
#include "wpk/format.h"

/* Under a name the latest few regions are tried, and the first, which fine-tunes branch off. */
enum { LATEST_BY_NAME = 4, LATEST_BY_VALUES = 2, MOST_CANDIDATES = 48 };

/* An earlier relative must save this share of the bits. Below that, as for an optimizer's moments,
 * the scales of rows and columns do as well, and nothing has to be kept for it. */
enum { LEAST_SAVING = 8 };

/* The last level is left to casts and twins, which cost next to nothing. */
enum { DEEPEST_CHANGE = DEPTH_LIMIT - 1, LEAST_UNTYPED_RELATIVE = 4 << 10 };

/* Regions are numbered from 1: those of the base, and then the others. */
struct bucket {
    size_t first, latest[LATEST_BY_NAME];
};

struct relatives {
    const struct plan *plan;
    const struct regions *regions, *base;

    struct intern_table keys;
    struct buffer buckets;
    size_t next; /* the number of the region whose turn it is */

    /* A chain of changes can be only so deep. Then it starts anew from its anchor, which is where
     * it last did so. That is nearer than the first of the chain, and far cheaper than no relative.
     */
    size_t *anchors;
    struct sample sample;
};

struct candidate {
    size_t number;
    bool is_transposed;
};

struct candidates {
    struct candidate items[MOST_CANDIDATES];
    size_t count;
    size_t first_of_name;
};

struct choice {
    struct candidate candidate; /* its number is 0 if there is none */
    struct reference from;
    uint64_t shared; /* in values */
    struct trial trial;
    int depth; /* of the candidate; -1 in the base */
};

static const struct regions *owner_of(const struct relatives *relatives, size_t number)
{
    return number <= relatives->base->count ? relatives->base : relatives->regions;
}

static const struct region *region_of(const struct relatives *relatives, size_t number)
{
    size_t before = number <= relatives->base->count ? 0 : relatives->base->count;

    return region_at(owner_of(relatives, number), number - 1 - before);
}

static bool may_have_relatives(const struct region *region)
{
    return region->type == UNTYPED ? region->is_contents && region->size >= LEAST_UNTYPED_RELATIVE
                                   : region_unit(region) <= WIDEST_VALUE;
}

static bool insert_keys(struct relatives *relatives, const struct keys *keys)
{
    for (size_t i = 0, place; i < keys->count; i++) {
        size_t known = relatives->keys.count;

        if (!intern(&relatives->keys, &keys->hashes[i], sizeof *keys->hashes, &place) ||
            (place == known &&
             !buffer_append(&relatives->buckets, &(struct bucket){.first = relatives->next},
                            sizeof(struct bucket))))
            return false;
        size_t *latest = ((struct bucket *)relatives->buckets.data)[place].latest;
        memmove(latest + 1, latest, (LATEST_BY_NAME - 1) * sizeof *latest);
        *latest = relatives->next;
    }
    return true;
}

static void add_candidate(struct candidates *candidates, size_t number, bool is_transposed)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->items[i].number == number &&
            candidates->items[i].is_transposed == is_transposed)
            return;
    if (number && candidates->count < MOST_CANDIDATES)
        candidates->items[candidates->count++] = (struct candidate){number, is_transposed};
}

static void look_up(const struct relatives *relatives, const struct keys *keys, bool is_transposed,
                    struct candidates *candidates)
{
    for (size_t i = 0; i < keys->count; i++) {
        size_t place = intern_lookup(&relatives->keys, &keys->hashes[i], sizeof *keys->hashes);

        if (place == SIZE_MAX)
            continue;
        const struct bucket *bucket = (struct bucket *)relatives->buckets.data + place;
        for (size_t j = 0; j < (i < keys->by_name ? LATEST_BY_NAME : LATEST_BY_VALUES); j++)
            add_candidate(candidates, bucket->latest[j], is_transposed);
        if (i >= keys->by_name)
            continue;
        add_candidate(candidates, bucket->first, false);
        if (!candidates->first_of_name)
            candidates->first_of_name = bucket->first;
    }
}

/* How many values two regions could have in common. */
static uint64_t values_shared(const struct region *own, const struct region *other,
                              bool is_transposed)
{
    bool are_floats = own->type != UNTYPED && is_float_type(&number_types[own->type]) &&
                      other->type != UNTYPED && is_float_type(&number_types[other->type]);

    if (!are_floats && own->type != other->type)
        return 0;
    if (region_count(own) == region_count(other))
        return region_count(own);
    return are_floats && !is_transposed && own->row == other->row
               ? MIN(region_count(own), region_count(other))
               : 0;
}

static bool is_too_deep(const struct choice *choice)
{
    return choice->depth >= (choice->trial.changed ? DEEPEST_CHANGE : DEPTH_LIMIT);
}

/* Integers have no coding of differences. The base costs nothing to keep, so there any saving will
 * do. Bytes without a type may turn out to be floats, whose low bytes tell nothing. */
static uint64_t most_bits(const struct sample *sample, bool in_base)
{
    if (sample->is_typed && !is_float_type(&number_types[sample->type]))
        return 0;
    if (in_base)
        return sample->is_typed ? sample->plain_bits : 8 * sample_size(sample);
    return sample->plain_bits - sample->plain_bits / LEAST_SAVING;
}

/* Makes the candidate the best, if it is. Of equals the shallowest wins, and then the first. */
static bool try_candidate(struct relatives *relatives, struct candidate candidate,
                          bool within_depth, struct choice *best)
{
    const struct region *own = region_of(relatives, relatives->next);
    const struct region *other = region_of(relatives, candidate.number);
    bool in_base = owner_of(relatives, candidate.number) == relatives->base;
    struct choice choice = {
        .candidate = candidate,
        .from = {.source = other->offset,
                 .in_base = in_base,
                 .type = other->type == UNTYPED ? 0 : other->type,
                 .rows = candidate.is_transposed ? own->row : 0,
                 .columns = candidate.is_transposed ? region_count(own) / own->row : 0},
        .shared = values_shared(own, other, candidate.is_transposed)};
    uint64_t limit = most_bits(&relatives->sample, in_base);

    if (!choice.shared || !relatives->sample.plain_bits)
        return true;
    limit = best->candidate.number ? MIN(limit, best->trial.bits) : limit;
    if (!trial_run(&choice.trial, &relatives->sample,
                   (struct referents){.original = relatives->regions->source,
                                      .base = relatives->base->source},
                   choice.from, choice.shared, limit))
        return false;
    if (choice.trial.bits > limit)
        return true;
    choice.depth = in_base ? -1 : plan_depth(relatives->plan, other->offset, other->size);
    if (!(within_depth && is_too_deep(&choice)) &&
        (!best->candidate.number || choice.trial.bits < best->trial.bits ||
         choice.depth < best->depth))
        *best = choice;
    return true;
}

static bool choose(struct relatives *relatives, const struct keys *keys, struct choice *best)
{
    struct candidates candidates = {0};
    struct keys transposed;

    if (!keys_of_transpose(&transposed, relatives->regions, region_of(relatives, relatives->next)))
        return false;
    look_up(relatives, keys, false, &candidates);
    look_up(relatives, &transposed, true, &candidates);
    for (size_t i = 0; i < candidates.count; i++)
        if (!try_candidate(relatives, candidates.items[i], false, best))
            return false;
    struct candidate nearest = best->candidate;
    if (!nearest.number || !is_too_deep(best)) {
        if (nearest.number && !nearest.is_transposed)
            relatives->anchors[relatives->next] = relatives->anchors[nearest.number];
        return true;
    }
    *best = (struct choice){0};
    nearest.number = relatives->anchors[nearest.number];
    return try_candidate(relatives, nearest, true, best) &&
           (!candidates.first_of_name ||
            try_candidate(relatives, (struct candidate){.number = candidates.first_of_name}, true,
                          best));
}

static bool relate(struct relatives *relatives, const struct keys *keys, struct relation *relation)
{
    const struct region *region = region_of(relatives, relatives->next);
    const struct sample *sample = &relatives->sample;
    struct choice best = {0};

    if (!sample_take(&relatives->sample, relatives->regions->source, region) ||
        !choose(relatives, keys, &best))
        return false;
    float bits = (float)(8 * region_unit(region) * sample_size(sample));
    *relation = (struct relation){
        .from = best.from,
        .shared = best.shared * region_unit(region),
        .is_mostly_same = best.shared && best.trial.changed <= sample_size(sample) / 2,
        .plain_share = (float)sample->plain_bits / bits,
        .share = (float)(best.shared ? best.trial.bits : sample->plain_bits) / bits};
    return true;
}

bool relatives_next(struct relatives *relatives, struct relation *relation)
{
    const struct region *region = region_of(relatives, ++relatives->next);
    struct keys keys;

    relatives->anchors[relatives->next] = relatives->next;
    return !may_have_relatives(region) ||
           (relatives->next <= relatives->base->count &&
            plan_leaves_out(relatives->plan, region->offset, region->size)) ||
           (keys_of_region(&keys, owner_of(relatives, relatives->next), region) &&
            (!relation || relate(relatives, &keys, relation)) && insert_keys(relatives, &keys));
}

struct relatives *relatives_create(const struct plan *plan)
{
    const struct regions *regions = &plan->regions, *base = &plan->base;
    struct relatives *relatives = allocate(1, sizeof *relatives);

    if (!relatives)
        return NULL;
    relatives->regions = regions;
    relatives->base = base;
    relatives->plan = plan;
    bool good = (relatives->anchors = allocate(base->count + regions->count + 1, sizeof(size_t)));
    while (good && relatives->next < base->count)
        good = relatives_next(relatives, NULL);
    if (good)
        return relatives;
    relatives_free(relatives);
    return NULL;
}

void relatives_free(struct relatives *relatives)
{
    if (!relatives)
        return;
    intern_free(&relatives->keys);
    buffer_free(&relatives->buckets);
    free(relatives->anchors);
    free(relatives);
}
