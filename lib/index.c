#include "index.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"

struct span index_key(const struct index *index, size_t number)
{
    const size_t *ends = index->ends.data;
    size_t start = number ? ends[number - 1] : 0;

    return (struct span){(uint8_t *)index->keys.data + start, ends[number] - start};
}

/* FNV-1a, folded because its high bits are the better mixed. */
static size_t hash(struct span key)
{
    uint64_t value = 0xcbf29ce484222325;

    for (size_t i = 0; i < key.size; i++)
        value = (value ^ key.bytes[i]) * 0x100000001b3;
    return (size_t)(value ^ value >> 32);
}

/* The slot that holds the key, or the empty one where it belongs. */
static size_t *probe(const struct index *index, struct span key)
{
    for (size_t at = hash(key);; at++) {
        size_t *slot = &index->slots[at & (index->capacity - 1)];

        if (!*slot)
            return slot;
        struct span held = index_key(index, *slot - 1);
        if (held.size == key.size && (!key.size || memcmp(held.bytes, key.bytes, key.size) == 0))
            return slot;
    }
}

static bool grow(struct index *index)
{
    size_t capacity = MAX(2 * index->capacity, 64), *slots = allocate(capacity, sizeof *slots);

    if (!slots)
        return false;
    free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
    for (size_t number = 0; number < index->count; number++)
        *probe(index, index_key(index, number)) = number + 1;
    return true;
}

bool index_find(struct index *index, const void *key, size_t size, size_t *number)
{
    if (2 * index->count >= index->capacity && !grow(index))
        return false;
    size_t *slot = probe(index, (struct span){key, size});
    if (!*slot) {
        if (!buffer_append(&index->keys, key, size) ||
            !buffer_append(&index->ends, &index->keys.size, sizeof(size_t)))
            return false;
        *slot = ++index->count;
    }
    *number = *slot - 1;
    return true;
}

bool index_has(const struct index *index, const void *key, size_t size)
{
    return index->count && *probe(index, (struct span){key, size});
}

void index_free(struct index *index)
{
    buffer_free(&index->keys);
    buffer_free(&index->ends);
    free(index->slots);
}
