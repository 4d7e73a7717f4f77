#include "sliding.h"

#include <stdlib.h>

enum { SMALLEST_STEP = 256 << 10 }; /* values */

/* The overlap is moved at each step, so a step is not much shorter than it. */
static size_t step_for(size_t reach)
{
    return MAX(SMALLEST_STEP, reach / 4);
}

uint64_t sliding_memory(const struct tensor *tensor)
{
    uint64_t most = LONGEST_REACH + step_for(LONGEST_REACH);

    return tensor->type ? MIN(tensor->bytes / tensor->type->width, most) * sizeof(uint16_t) : 0;
}

bool sliding_open(struct sliding *block, const struct tensor *tensor, const struct value_type *type,
                  uint8_t constant, const struct layout *layouts, size_t count)
{
    uint64_t total = tensor->bytes / tensor->type->width;
    size_t reach = 0;

    for (size_t i = 0; i < count; i++)
        reach = MAX(reach, layouts[i].reach);
    *block = (struct sliding){tensor, type, constant, .total = total, .step = step_for(reach)};
    block->capacity = (size_t)MIN(total, block->step + reach);
    block->symbols = allocate_aligned(block->capacity * sizeof *block->symbols);
    block->failed = !block->symbols;
    return block->symbols;
}

bool sliding_next(struct sliding *block)
{
    size_t kept = block->held - block->count;

    memmove(block->symbols, block->symbols + block->count, kept * sizeof *block->symbols);
    block->first += block->count;
    block->held = (size_t)MIN(block->capacity, block->total - block->first);
    block->count = MIN(block->step, block->held);
    block->failed = !symbols_read(&block->tensor->stored, block->tensor->type, block->first + kept,
                                  block->held - kept, block->type, block->symbols + kept);
    for (size_t at = kept; block->constant && !block->failed && at < block->held; at++)
        block->symbols[at] = (uint8_t)(block->symbols[at] + block->constant);
    return block->count && !block->failed;
}

bool sliding_close(struct sliding *block)
{
    free(block->symbols);
    return !block->failed;
}
