/* The shape of an image. This is apart from the readers, so that using it links no libpng. */
#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "image/image.h"

bool shape_check(const struct shape *shape)
{
    if (!shape->width || !shape->height)
        return fail("the image is empty (%u by %u)", shape->width, shape->height);
    if (shape->width > WIDTH_LIMIT || shape->height > HEIGHT_LIMIT)
        return fail("the image is larger than the limit of %d by %d pixels", WIDTH_LIMIT,
                    HEIGHT_LIMIT);
    if (!shape->channels || shape->channels > MOST_CHANNELS)
        return fail("the image has %u channels, not 1 to %d", shape->channels, MOST_CHANNELS);
    return (shape->maxval && shape->maxval <= UINT16_MAX) ||
           fail("the maxval is %u, not 1 to %d", shape->maxval, UINT16_MAX);
}

bool shape_parse(const char *text, struct shape *shape, uint32_t *tile)
{
    uint32_t *fields[] = {&shape->width, &shape->height, &shape->channels, tile};

    for (size_t i = 0; i < LENGTH(fields) && fields[i] && isdigit((unsigned char)*text); i++) {
        char *end;
        unsigned long long value = strtoull(text, &end, 10);

        *fields[i] = (uint32_t)MIN(value, UINT32_MAX);
        if (!*end && i >= 2)
            return true;
        if (tolower((unsigned char)*end) != 'x')
            break;
        text = end + 1;
    }
    return fail("is not width, height and channels, as in 640x480x3");
}
