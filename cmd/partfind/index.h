/* A sample of the keys of every tensor, in each type and layout that it may have in a file. */
#ifndef PARTFIND_INDEX_H
#define PARTFIND_INDEX_H

#include "base/workers.h"
#include "bloom.h"
#include "model.h"

enum { VALUES_PER_SAMPLE = 4096 }; /* of floats, in each layout */

/* One way to store a tensor. */
struct form {
    uint32_t tensor : 29;
    uint32_t type : 3; /* in value_types */
    uint8_t constant;  /* that is added to integers */
    uint8_t layout;    /* in the order of layouts_list */
    uint16_t check;    /* in the index: of the key that must follow a common one, or 0 */
};

struct index_entry {
    uint64_t key;     /* relative */
    struct form form; /* for integers, its constant is the one that makes the first 0 */
};

/* Starts zeroed. */
struct index {
    struct buffer entries;
    uint32_t *slots; /* a hash table, with linear probing, of entries' numbers plus one */
    size_t slot_count;
    struct bloom filter; /* of the same keys; it is small enough to stay in the cache */
    unsigned widths;     /* of all the types, or'ed together */
};

/* Reads every tensor, and so also notes in the model which are equal. */
bool index_build(struct index *index, struct model *model, struct budget budget);
void index_release(struct index *index);

static inline uint16_t index_check(uint64_t key, size_t length)
{
    return (uint16_t)splitmix64(key_relative(key, length)) | 1;
}

/* Each key has at most so many entries. It says little if more tensors have it. */
enum { MOST_MATCHES = 16 };

/* Returns how many entries it has put into `matches`. */
size_t index_find(const struct index *index, uint64_t key, const struct index_entry **matches);

#endif
