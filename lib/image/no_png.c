/* What a build without libpng has in place of png.c. */
#include "base/error.h"
#include "image/formats.h"

bool png_open(struct image *image)
{
    (void)image;
    return fail("is PNG, and this build has no libpng; pipe it in through `pngtopnm`");
}
