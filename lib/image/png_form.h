/* The form in which a PNG holds its pixels, and rows of samples in that form. */
#ifndef IMAGE_PNG_FORM_H
#define IMAGE_PNG_FORM_H

#include "image/image.h"

enum { PALETTE_SIZE = 256, PALETTE_PLACES = 4 * PALETTE_SIZE };

struct png_form {
    unsigned depth, channels; /* a palette's index is one channel */
    bool indexed, interlaced;
    uint64_t pixels_at; /* where the empty IDAT lies in the metadata */

    /* A hash table from a colour, as its stored bytes, to its index plus one. */
    struct palette_place {
        uint32_t color, number;
    } palette[PALETTE_PLACES];
};

/* That of the metadata, which must suit the shape; or with none, that of the samples themselves. */
bool png_form_find(struct png_form *form, const struct shape *shape, struct source *metadata);

/* Writes a stored row with the form's channels, each value in a byte or two. */
bool png_form_apply(const struct png_form *form, const struct shape *shape, const uint8_t *stored,
                    uint8_t *row);

#endif
