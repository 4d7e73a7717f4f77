#include "renames.h"

#include <stdlib.h>

#include "base/error.h"
#include "io/address.h"

static struct compared *join(struct comparison *comparison, size_t gone, size_t came)
{
    struct compared *old = comparison_part(comparison, gone),
                    *new = comparison_part(comparison, came);

    new->sides[OLD] = old->sides[OLD];
    new->old_name = gone;
    new->has_old_name = old->gave_name = true;
    return new;
}

struct candidate {
    uint64_t hash;
    size_t number;
    int side;
};

static int by_hash(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;

    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return a->side != b->side ? a->side - b->side : a->number < b->number ? -1 : 1;
}

/* Pair equal hashes in order. */
bool renames_by_hash(struct comparison *comparison)
{
    struct candidate *candidates = allocate(comparison->names.count, sizeof *candidates);
    size_t count = 0;

    if (!candidates)
        return false;
    for (size_t i = 0; i < comparison->names.count; i++)
        for (int side = OLD; side < SIDES; side++) {
            const struct version *sides = comparison_part(comparison, i)->sides;

            if (!sides[!side].rows && sides[side].size && !sides[side].lacks_hash)
                candidates[count++] = (struct candidate){sides[side].hash, i, side};
        }
    qsort(candidates, count, sizeof *candidates, by_hash);
    for (size_t gone = 0, came = 0; came < count; came++) {
        while (gone < came && candidates[gone].hash != candidates[came].hash)
            gone++;
        if (candidates[came].side == OLD || candidates[gone].side == NEW)
            continue;
        join(comparison, candidates[gone++].number, candidates[came].number)->renamed = true;
    }
    free(candidates);
    return true;
}

/* A tensor's or a section's number is no version. */
static bool is_single_file(const struct comparison *comparison, size_t number)
{
    const struct compared *part = comparison_part(comparison, number);
    const struct version *own = &part->sides[part->sides[NEW].rows ? NEW : OLD];
    struct span last = address_last_name(comparison_name(comparison, number));

    return !part->gave_name && !(part->sides[OLD].rows && part->sides[NEW].rows) &&
           own->dtype == SIZE_MAX && own->shape == SIZE_MAX && last.size &&
           !strchr(".(", *last.bytes) && strpbrk(comparison_name(comparison, number), "./");
}

/* Only where one file of each side has the folded path. */
static bool join_folded(struct comparison *comparison, enum folding folding)
{
    struct {
        size_t count[SIDES], number[SIDES];
    } *found = allocate(comparison->names.count, sizeof *found);
    struct intern_table keys = {0};
    struct buffer key = {0};
    bool good = found;

    for (size_t i = 0, place; good && i < comparison->names.count; i++) {
        int side = comparison_part(comparison, i)->sides[NEW].rows ? NEW : OLD;

        if (!is_single_file(comparison, i))
            continue;
        good = path_fold(comparison_name(comparison, i), folding, &key) &&
               intern(&keys, key.data, key.size, &place);
        if (good) {
            found[place].count[side]++;
            found[place].number[side] = i;
        }
    }
    for (size_t i = 0; good && i < keys.count; i++)
        if (found[i].count[OLD] == 1 && found[i].count[NEW] == 1)
            join(comparison, found[i].number[OLD], found[i].number[NEW]);
    free(found);
    intern_free(&keys);
    buffer_free(&key);
    return good;
}

bool renames_by_version(struct comparison *comparison)
{
    for (enum folding folding = FOLD_FOLDERS; folding < FOLDINGS; folding++)
        if (!join_folded(comparison, folding))
            return false;
    return true;
}
