#include "stats/dims.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool dims_parse(const char *text, struct dims *dims)
{
    dims->rank = 0;
    if (!text || strcmp(text, "scalar") == 0)
        return text;
    for (char *end; isdigit((unsigned char)*text) && dims->rank < MOST_DIMENSIONS; text = end + 1) {
        if ((dims->sizes[dims->rank++] = strtoull(text, &end, 10)) > INT64_MAX)
            return false;
        if (*end != 'x')
            return !*end;
    }
    return false;
}
