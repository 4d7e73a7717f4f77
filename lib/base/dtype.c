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
