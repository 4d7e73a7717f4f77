#include "sliding.h"

#include <stdlib.h>

#include "stats/convert.h"

enum { SMALLEST_STEP = 256 << 10, READ_STEP = 16 << 10 }; /* values */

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
        reach = MAX(reach, layout_reach(&layouts[i], 2 * type->key_length));
    *block = (struct sliding){tensor, type, constant, .total = total, .step = step_for(reach)};
    block->capacity = (size_t)MIN(total, block->step + reach);
    block->symbols = allocate_aligned(block->capacity * sizeof *block->symbols);
    block->failed = !block->symbols;
    return block->symbols;
}

static bool read_symbols(struct sliding *block, size_t at, size_t count)
{
    _Alignas(CACHE_LINE) uint8_t values[READ_STEP * sizeof(float)], rounded[sizeof values];
    const struct value_type *from = block->tensor->type, *to = block->type;
    const struct stored *stored = &block->tensor->stored;
    uint8_t constant = block->constant;

    if (!source_read_all(stored->source, stored->offset + (block->first + at) * from->width, values,
                         count * from->width))
        return false;
    /* A value that overflows is infinite in the compiled file too. */
    if (from != to)
        convert_floats(from->floats, values, count, to->floats, rounded);
#pragma omp simd
    for (size_t i = 0; i < (constant ? count : 0); i++)
        values[i] = (uint8_t)(values[i] + constant);
    symbols_of(to->width, from == to ? values : rounded, count, block->symbols + at);
    return true;
}

bool sliding_next(struct sliding *block)
{
    size_t kept = block->held - block->count;

    memmove(block->symbols, block->symbols + block->count, kept * sizeof *block->symbols);
    block->first += block->count;
    block->held = (size_t)MIN(block->capacity, block->total - block->first);
    block->count = MIN(block->step, block->held);
    for (size_t at = kept; !block->failed && at < block->held; at += READ_STEP)
        block->failed = !read_symbols(block, at, MIN(READ_STEP, block->held - at));
    return block->count && !block->failed;
}

bool sliding_close(struct sliding *block)
{
    free(block->symbols);
    return !block->failed;
}
