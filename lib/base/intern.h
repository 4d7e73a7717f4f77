/* Interning: distinct byte strings are numbered in the order in which they first appear. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "base/buffer.h"

/* Starts zeroed. */
struct intern_table {
    size_t count;
    struct buffer keys, ends; /* all the strings, and where each ends */
    size_t *slots;            /* a hash table of numbers plus one */
    size_t capacity;
};

/* Finds the string's number. A new string is inserted, and gets the number that was `count`. */
bool intern(struct intern_table *table, const void *key, size_t size, size_t *number);
/* The string's number, or SIZE_MAX if it is not there. */
size_t intern_lookup(const struct intern_table *table, const void *key, size_t size);
struct span interned(const struct intern_table *table, size_t number);
void intern_free(struct intern_table *table);

#endif
