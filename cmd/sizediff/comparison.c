#include "comparison.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"

static const char *cell_of(const struct table *table, const char *column)
{
    int place = table_column(table, column);
    const char *cell = place < 0 ? "" : table->row.items[place];

    return *cell && strcmp(cell, "NA") != 0 ? cell : NULL;
}

/* Several columns are joined as in an address. */
static bool find_part(struct comparison *comparison, const struct table *table, struct buffer *name,
                      size_t *number)
{
    size_t known = comparison->names.count;

    name->size = 0;
    for (size_t i = 0; i < comparison->group.count; i++) {
        const char *cell = cell_of(table, comparison->group.items[i]);

        if (cell && (!buffer_append(name, "::", name->size ? 2 : 0) ||
                     !buffer_append(name, cell, strlen(cell))))
            return false;
    }
    return buffer_append(name, "", 1) &&
           intern(&comparison->names, name->data, name->size, number) &&
           (*number < known ||
            buffer_append(&comparison->parts, &(struct compared){0}, sizeof(struct compared)));
}

static bool note_word(struct comparison *comparison, const char *word, bool first, size_t *number)
{
    size_t own = SIZE_MAX;

    if (word && !intern(&comparison->words, word, strlen(word) + 1, &own))
        return false;
    *number = first || *number == own ? own : SIZE_MAX;
    return true;
}

static bool add_row(struct comparison *comparison, const struct table *table,
                    struct version *version, uint64_t size)
{
    const char *hash = cell_of(table, "hash");

    version->size += size;
    version->lacks_hash |= !hash;
    version->hash += hash ? hash_bytes(hash, strlen(hash)) : 0;
    version->rows++;
    return note_word(comparison, cell_of(table, "dtype"), version->rows == 1, &version->dtype) &&
           note_word(comparison, cell_of(table, "shape"), version->rows == 1, &version->shape);
}

bool comparison_read(struct comparison *comparison, struct table *table, int side)
{
    struct version *total = &comparison->totals[side];
    int key = table_column(table, comparison->key);
    struct buffer name = {0};
    bool good = true;

    while (good && table_next(table)) {
        uint64_t size = 0;
        size_t number;

        good = table_size(table, key, &size) &&
               (size <= INT64_MAX - total->size ||
                fail("line %" PRIu64 ": the sum of %s overflows 2^63 - 1", table->line,
                     comparison->key)) &&
               find_part(comparison, table, &name, &number) &&
               add_row(comparison, table, &comparison_part(comparison, number)->sides[side], size);
        total->size += size;
        total->rows++;
    }
    buffer_free(&name);
    return good && !table->failed && (total->rows || fail("has no rows to compare"));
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

/* Of several parts with one hash, the first that went is the first that came. */
bool comparison_find_renames(struct comparison *comparison)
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
        struct compared *old = comparison_part(comparison, candidates[gone].number);
        struct compared *new = comparison_part(comparison, candidates[came].number);
        new->sides[OLD] = old->sides[OLD];
        new->old_name = candidates[gone++].number;
        new->renamed = old->gave_name = true;
    }
    free(candidates);
    return true;
}

void comparison_free(struct comparison *comparison)
{
    intern_free(&comparison->names);
    intern_free(&comparison->words);
    buffer_free(&comparison->parts);
}
