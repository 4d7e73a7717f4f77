#include "planes.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/machine.h"

enum { BLOCK = 1 << 20 }; /* part of the format */

/* With a constant width the compiler turns these loops into shuffles. Returns the bytes written. */
KERNEL_BODY size_t regroup_as(uint8_t *restrict to, const uint8_t *restrict from, size_t values,
                              enum planes_form form, size_t width)
{
    if (form == PLANES_HI) {
#pragma omp simd
        for (size_t i = 0; i < values; i++)
            to[i] = from[i * width + width - 1];
        return values;
    }
    if (form == PLANES_LO) {
        for (size_t i = 0; i < values; i++)
            memcpy(to + i * (width - 1), from + i * width, width - 1);
        return values * (width - 1);
    }
    if (form == PLANES_ALL) {
#pragma omp simd
        for (size_t i = 0; i < values; i++)
#pragma GCC unroll 8
            for (size_t lane = 0; lane < width; lane++)
                to[lane * values + i] = from[i * width + lane];
    } else {
#pragma omp simd
        for (size_t i = 0; i < values; i++)
#pragma GCC unroll 8
            for (size_t lane = 0; lane < width; lane++)
                to[i * width + lane] = from[lane * values + i];
    }
    return values * width;
}

static size_t regroup(uint8_t *to, const uint8_t *from, size_t values, enum planes_form form,
                      size_t width)
{
    switch (width) {
    case 1:
        return regroup_as(to, from, values, form, 1);
    case 2:
        return regroup_as(to, from, values, form, 2);
    case 4:
        return regroup_as(to, from, values, form, 4);
    case 8:
        return regroup_as(to, from, values, form, 8);
    default:
        return 0;
    }
}

bool planes_write(struct reader *reader, enum planes_form form, size_t width, size_t phase,
                  struct sink sink)
{
    size_t capacity = (size_t)MIN(BLOCK, reader_left(reader));
    uint8_t *block = allocate(2, capacity);
    bool keep_rest = form == PLANES_ALL || form == PLANES_UNDO;

    if (!block)
        return false;
    size_t size = reader_copy(reader, block, MIN(phase, capacity));
    bool written = !keep_rest || sink_write(sink, block, size);
    while (written && (size = reader_copy(reader, block, capacity)) && !reader->failed) {
        uint8_t *regrouped = block + capacity;
        size_t values = width ? size / width : 0, whole = values * width;

        written = sink_write(sink, regrouped, regroup(regrouped, block, values, form, width)) &&
                  (!keep_rest || sink_write(sink, block + whole, size - whole));
    }
    free(block);
    return written && !reader->failed;
}
