#include "image/formats.h"

void image_notice(struct image *image, const char *text)
{
    size_t at = 0;

    while (at < MOST_NOTICES - 1 && image->notices[at] && image->notices[at] != text)
        at++;
    image->notices[at] = text;
}
