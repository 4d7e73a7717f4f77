/* Four integers at once, in the vector extension that gcc and clang share. */
#ifndef MIX_LANES_H
#define MIX_LANES_H

#include <string.h>

#include "base/machine.h"

typedef int32_t lanes __attribute__((vector_size(16)));
typedef uint32_t unsigned_lanes __attribute__((vector_size(16)));

KERNEL_BODY lanes lanes_load(const void *place)
{
    lanes values;

    memcpy(&values, place, sizeof values);
    return values;
}

KERNEL_BODY lanes lanes_widen(const uint16_t values[4])
{
    return (lanes){values[0], values[1], values[2], values[3]};
}

/* A comparison of lanes gives a mask. */
KERNEL_BODY lanes lanes_select(lanes mask, lanes chosen, lanes other)
{
    return (mask & chosen) | (~mask & other);
}

KERNEL_BODY lanes lanes_clamp(lanes values, int32_t low, int32_t high)
{
    values = lanes_select(values < low, (lanes){0} + low, values);
    return lanes_select(values > high, (lanes){0} + high, values);
}

#endif
