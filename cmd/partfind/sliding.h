/* A tensor's symbols, block by block. Blocks overlap, so that each key lies whole in one. */
#ifndef PARTFIND_SLIDING_H
#define PARTFIND_SLIDING_H

#include "base/error.h"
#include "model.h"

struct sliding {
    const struct tensor *tensor;
    const struct value_type *type;
    uint8_t constant;
    uint16_t *symbols;
    uint64_t first, total; /* the place of symbols[0] in the tensor, and the symbols of all of it */
    size_t count;          /* of the symbols that no later block has */
    size_t held, step, capacity;
    bool failed;
};

/* The most that it allocates for this tensor. */
uint64_t sliding_memory(const struct tensor *tensor);

/* For the keys of these layouts, once the tensor is rounded to `type` or has `constant` added.
 * Needs sliding_close, which returns whether all went well. */
bool sliding_open(struct sliding *block, const struct tensor *tensor, const struct value_type *type,
                  uint8_t constant, const struct layout *layouts, size_t count);
bool sliding_next(struct sliding *block);
bool sliding_close(struct sliding *block);

/* How many of the block's symbols have so many values of the layout from them on. */
static inline size_t sliding_starts(const struct sliding *block, const struct layout *layout,
                                    size_t count)
{
    size_t reach = layout_reach(layout, count);

    return block->held > reach ? MIN(block->count, block->held - reach) : 0;
}

#endif
