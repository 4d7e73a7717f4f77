#include "nonzeros.h"

#include "base/error.h"

static bool read_step(struct nonzeros *values)
{
    _Alignas(CACHE_LINE) uint8_t bytes[NONZEROS_STEP * sizeof(float)];
    uint16_t symbols[NONZEROS_STEP];
    size_t width = values->width, count = values->count;
    size_t step = (size_t)MIN(NONZEROS_STEP, (values->end - values->offset) / width);
    uint64_t offset = values->offset;

    if (!source_read_all(values->input->source, values->input->offset + offset, bytes,
                         step * width))
        return false;
    symbols_of(width, bytes, step, symbols);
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
