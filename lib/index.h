/* Numbers distinct byte strings in the order in which they first appear. Starts zeroed. */
#ifndef INDEX_H
#define INDEX_H

#include "buffer.h"

struct index {
    size_t count;
    struct buffer keys, ends; /* all the strings, and where each ends */
    size_t *slots;            /* a hash table of numbers plus one */
    size_t capacity;
};

/* A new string gets the number that was `count`. */
bool index_find(struct index *index, const void *key, size_t size, size_t *number);
bool index_has(const struct index *index, const void *key, size_t size);
struct span index_key(const struct index *index, size_t number);
void index_free(struct index *index);

#endif
