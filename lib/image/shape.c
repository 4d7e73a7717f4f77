/* The limits on an image, apart from the readers so that checking them links no libpng. */
#include "error.h"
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
