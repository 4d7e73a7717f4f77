/* Reading a FlatBuffer in place. A table is known by its offset; 0 is one that is absent, and has
 * no fields. */
#ifndef PARTS_ENCODING_FLATBUFFER_H
#define PARTS_ENCODING_FLATBUFFER_H

#include "parts/parts.h"

/* Also a string. */
struct vector {
    uint64_t at, count;
};

uint64_t flat_root(struct container *container);

/* These give 0, or an empty vector, for a field that is absent. `size` is that of one item. */
uint64_t flat_scalar(struct container *container, uint64_t table, unsigned field, size_t size);
uint64_t flat_table(struct container *container, uint64_t table, unsigned field);
struct vector flat_vector(struct container *container, uint64_t table, unsigned field, size_t size);

/* Valid as long as the result of text_at. */
const char *flat_string(struct container *container, uint64_t table, unsigned field);

/* A table in a vector of them. One past the end is damage. */
uint64_t flat_item(struct container *container, struct vector tables, uint64_t number);

/* From a vector of int32. */
void flat_dimensions(struct container *container, uint64_t table, unsigned field,
                     struct dimensions *dimensions);

/* Whether a file starts with a plausible offset and this identifier. */
enum match flat_recognize(struct span head, const char *identifier);

#endif
