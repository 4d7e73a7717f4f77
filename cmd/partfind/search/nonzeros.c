#include "nonzeros.h"

#include "base/error.h"

void nonzeros_start(struct nonzeros *values, const struct stored *input, size_t width,
                    uint64_t offset, uint64_t end)
{
    values->input = input;
    values->width = width;
    values->offset = offset;
    values->end = end;
    values->at = values->count = 0;
}

bool nonzeros_step_back(const struct stored *input, size_t width, uint64_t offset, uint64_t floor,
                        uint64_t count, uint64_t *start)
{
    uint16_t symbols[SYMBOLS_STEP];

    for (uint64_t found = 0; found < count && offset >= floor + width;) {
        size_t step = (size_t)MIN(MIN(SYMBOLS_STEP, count), (offset - floor) / width);

        offset -= step * width;
        if (!symbols_read(input, offset, step, width, symbols))
            return false;
        found += step - symbols_count_zeros(symbols, step);
    }
    *start = offset;
    return true;
}

static bool read_step(struct nonzeros *values)
{
    uint16_t symbols[SYMBOLS_STEP];
    size_t width = values->width, count = values->count;
    size_t step = (size_t)MIN(SYMBOLS_STEP, (values->end - values->offset) / width);
    uint64_t offset = values->offset;

    if (!symbols_read(values->input, offset, step, width, symbols))
        return false;
    for (size_t i = 0; i < step; i++, offset += width) {
        values->symbols[count] = symbols[i];
        values->offsets[count] = offset;
        count += symbols[i] != 0;
    }
    values->count = count;
    values->offset = offset;
    return true;
}

bool nonzeros_read(struct nonzeros *values)
{
    size_t dropped = values->at - MIN(values->at, LONGEST_KEY);

    values->at -= dropped;
    values->count -= dropped;
    memmove(values->symbols, values->symbols + dropped, values->count * sizeof *values->symbols);
    memmove(values->offsets, values->offsets + dropped, values->count * sizeof *values->offsets);
    while (!values->failed && values->at + LONGEST_KEY > values->count &&
           values->offset + values->width <= values->end)
        values->failed = !read_step(values);
    return !values->failed && values->at < values->count;
}
