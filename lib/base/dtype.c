#include "base/dtype.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

unsigned dtype_bits(const char *dtype)
{
    if (!dtype)
        return 0;
    if (strcasecmp(dtype, "bool") == 0)
        return 8;
    dtype += strncasecmp(dtype, "bf", 2) == 0;
    if (!*dtype || !strchr("fiucFIUC", *dtype) || !isdigit((unsigned char)dtype[1]))
        return 0;
    unsigned long bits = strtoul(dtype + 1, NULL, 10);
    return bits <= 256 ? (unsigned)bits : 0;
}

uint64_t shape_values(const char *shape)
{
    uint64_t values = 1;

    if (shape && strcmp(shape, "scalar") == 0)
        return 1;
    for (char *end; shape && isdigit((unsigned char)*shape); shape = *end == 'x' ? end + 1 : NULL) {
        if (__builtin_mul_overflow(values, strtoull(shape, &end, 10), &values))
            break;
        if (!*end)
            return values;
    }
    return UINT64_MAX;
}

uint64_t shape_row(const char *shape)
{
    return shape_values(shape) == UINT64_MAX || !strchr(shape, 'x')
               ? UINT64_MAX
               : shape_values(strchr(shape, 'x') + 1);
}
