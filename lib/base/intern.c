#include "base/intern.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"

struct span interned(const struct intern_table *table, size_t number)
{
    const size_t *ends = table->ends.data;
    size_t start = number ? ends[number - 1] : 0;

    return (struct span){(uint8_t *)table->keys.data + start, ends[number] - start};
}

/* The slot that holds the key, or the empty one where it belongs. */
static size_t *probe(const struct intern_table *table, struct span key)
{
    for (size_t at = (size_t)hash_bytes(key.bytes, key.size);; at++) {
        size_t *slot = &table->slots[at & (table->capacity - 1)];

        if (!*slot)
            return slot;
        struct span held = interned(table, *slot - 1);
        if (held.size == key.size && (!key.size || memcmp(held.bytes, key.bytes, key.size) == 0))
            return slot;
    }
}

static bool grow(struct intern_table *table)
{
    size_t capacity = MAX(2 * table->capacity, 64), *slots = allocate(capacity, sizeof *slots);

    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
    for (size_t number = 0; number < table->count; number++)
        *probe(table, interned(table, number)) = number + 1;
    return true;
}

bool intern(struct intern_table *table, const void *key, size_t size, size_t *number)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return false;
    size_t *slot = probe(table, (struct span){key, size});
    if (!*slot) {
        if (!buffer_append(&table->keys, key, size) ||
            !buffer_append(&table->ends, &table->keys.size, sizeof(size_t)))
            return false;
        *slot = ++table->count;
    }
    *number = *slot - 1;
    return true;
}

size_t intern_lookup(const struct intern_table *table, const void *key, size_t size)
{
    return table->count ? *probe(table, (struct span){key, size}) - 1 : SIZE_MAX;
}

void intern_free(struct intern_table *table)
{
    buffer_free(&table->keys);
    buffer_free(&table->ends);
    free(table->slots);
    *table = (struct intern_table){0};
}
