/* Python's pickle, protocols 0 to 5, read as data. Nothing is imported or run: a call only leaves a
 * node with the name of its function and its arguments. */
#ifndef PARTS_ENCODING_PICKLE_H
#define PARTS_ENCODING_PICKLE_H

#include "parts/container.h"

enum {
    PICKLE_LIMIT = 1 << 30,
    PICKLE_STEP_LIMIT = 50000000,
    PICKLE_STACK_LIMIT = 1000000,
    PICKLE_OBJECT_LIMIT = 8000000
};

enum value_kind {
    VALUE_OTHER, /* None, a float, and whatever else says nothing of tensors */
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_GLOBAL, /* a function or a class, by its name alone */
    /* Keys for the items of an object. */
    VALUE_ARGUMENTS,
    VALUE_STATE,
    /* These have a node. */
    VALUE_TUPLE,
    VALUE_LIST,
    VALUE_DICT,
    VALUE_OBJECT,
    VALUE_PERSISTENT, /* its one item is the id */
};

struct value {
    uint32_t kind, size; /* the latter of a string or a name */
    uint64_t data;       /* a number, the offset of a string or a name, or the number of a node */
};

/* In a tuple or a list, the key is the place. */
struct item {
    struct value key, value;
    uint32_t next;
};

/* Lists and dictionaries keep only the items that may lead to a tensor or name one. */
struct node {
    struct value maker;   /* of an object */
    uint32_t first, last; /* items, counted from 1 */
    uint32_t length;
    uint32_t scalars; /* its values that have no node, kept or not */
    uint8_t visit;    /* for the reader's use */
};

struct pickle {
    struct container *container;
    bool keeps_all; /* dictionaries keep their numbers and strings too */
    struct buffer nodes, items;
    uint64_t steps;
};

/* Reads one pickle, and moves `at` past it. Failure is left in the container. */
struct value pickle_read(struct pickle *pickle, uint64_t *at);
void pickle_free(struct pickle *pickle);

/* NULL if the value has none. */
struct node *pickle_node(const struct pickle *pickle, struct value value);

/* These two give NULL after the last. */
const struct item *pickle_first(const struct pickle *pickle, struct value value);
const struct item *pickle_next(const struct pickle *pickle, const struct item *item);

/* An item's value by its place; VALUE_OTHER if there is none. */
struct value pickle_at(const struct pickle *pickle, struct value value, size_t place);

/* A string or a name, as from text_at; else empty. */
const char *pickle_text(const struct pickle *pickle, struct value value);

#endif
