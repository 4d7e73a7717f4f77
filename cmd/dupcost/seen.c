#include "seen.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "stats/chunker.h"

enum { FIRST_CAPACITY = 8 };

static uint64_t *slot_of(const struct level *level, uint64_t hash)
{
    size_t at = (size_t)(hash >> 20) & (level->capacity - 1);

    while (level->hashes[at] && level->hashes[at] != hash)
        at = (at + 1) & (level->capacity - 1);
    return &level->hashes[at];
}

static void drop_finest(struct seen *seen)
{
    struct level *level = &seen->levels[seen->finest++];

    seen->memory -= level->capacity * sizeof *level->hashes;
    free(level->hashes);
    level->hashes = NULL;
    level->capacity = 0;
}

/* It may drop this very level. */
static bool make_room(struct seen *seen, size_t number)
{
    struct level *level = &seen->levels[number], grown = *level;

    if (5 * level->count < 4 * level->capacity && level->count + 1 < level->capacity)
        return true;
    grown.capacity = MAX(2 * level->capacity, FIRST_CAPACITY);
    while (seen->memory + grown.capacity * sizeof *grown.hashes > seen->memory_limit &&
           seen->finest <= number && seen->finest + 1 < LEVELS)
        drop_finest(seen);
    if (seen->finest > number)
        return true;
    if (!(grown.hashes = allocate(grown.capacity, sizeof *grown.hashes)))
        return false;
    for (size_t i = 0; i < level->capacity; i++)
        if (level->hashes[i])
            *slot_of(&grown, level->hashes[i]) = level->hashes[i];
    seen->memory += (grown.capacity - level->capacity) * sizeof *grown.hashes;
    free(level->hashes);
    *level = grown;
    return true;
}

/* Ends the chunk of a level, and adds it to that of the next. */
static bool end_chunk(struct seen *seen, size_t number)
{
    struct level *level = &seen->levels[number];
    uint64_t hash = splitmix64(level->hash) | 1;

    if (number >= seen->finest && !make_room(seen, number))
        return false;
    if (number >= seen->finest) {
        uint64_t *slot = slot_of(level, hash);

        /* A coarser chunk can only have been seen if all its parts have. */
        if (number == seen->finest) {
            seen->judge(seen->unjudged, *slot);
            seen->unjudged = 0;
        }
        if (!*slot && !seen->frozen) {
            level->count++;
            *slot = hash;
        }
    }
    if (number + 1 < LEVELS) {
        level[1].hash = hash_add(level[1].hash, hash);
        level[1].size += level->size;
    }
    level->hash = level->size = 0;
    return true;
}

/* A chunk whose hash ends in n zeros also ends those of the next n levels. A run of one chunk would
 * end none, so there is a longest size too. */
bool seen_add(struct seen *seen, uint64_t hash, uint64_t size)
{
    seen->levels[0].hash = hash;
    seen->levels[0].size = size;
    seen->unjudged += size;
    for (size_t number = 0; number < LEVELS; number++) {
        if (hash % (UINT64_C(1) << number) &&
            seen->levels[number].size >> number < LONGEST_CHUNK_FACTOR * seen->mean)
            break;
        if (!end_chunk(seen, number))
            return false;
    }
    return true;
}

/* An input that is smaller than the finest chunks needs no others. */
bool seen_flush(struct seen *seen)
{
    for (size_t number = 1; number < LEVELS; number++) {
        struct level *level = &seen->levels[number];

        if (number > seen->finest && level->size >> number < seen->mean / 4)
            level->hash = level->size = 0;
        if (level->size && !end_chunk(seen, number))
            return false;
    }
    return true;
}
