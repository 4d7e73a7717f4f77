/* Binary search in an array of structs that each start with a uint64_t, in ascending order. */
#ifndef BASE_SEARCH_H
#define BASE_SEARCH_H

#include <stddef.h>
#include <stdint.h>

/* How many of the items start with a number that is at most `key`. */
static inline size_t count_up_to(uint64_t key, const void *items, size_t count, size_t item_size)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;

        if (*(const uint64_t *)((const char *)items + middle * item_size) <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#endif
