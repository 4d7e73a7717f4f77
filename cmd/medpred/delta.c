#include "delta.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

bool delta_write(struct reader *reader, size_t distance, bool undo, struct sink sink)
{
    /* A block as long as the distance keeps the moving of the history cheap. */
    size_t capacity = MAX(distance, READER_BLOCK), size;
    uint8_t *history = allocate(distance + (undo ? 1 : 2) * capacity, 1);
    bool good = history;

    while (good && (size = reader_copy(reader, history + distance, capacity))) {
        uint8_t *block = history + distance, *result = undo ? block : block + capacity;

        if (undo) {
            for (size_t i = 0; i < size; i++)
                block[i] = (uint8_t)(block[i] + history[i]);
        } else {
#pragma omp simd
            for (size_t i = 0; i < size; i++)
                result[i] = (uint8_t)(block[i] - history[i]);
        }
        good = sink_write(sink, result, size);
        memmove(history, history + size, distance);
    }
    free(history);
    return good && !reader->failed;
}
