/* The masks coding of ggml's quantized blocks. One bit of each value is coded: whether it lies in
 * the outer half of its range. Eight such bits are one symbol, a mask, and the other bits are raw.
 * That has most of what the fields coding saves, in a fifth of the symbols. */
#ifndef WPK_CODINGS_MASKS_H
#define WPK_CODINGS_MASKS_H

#include "wpk/codings/codings.h"

enum { MOST_PLANES = 8 };

/* A record is some blocks. It has raw bytes, and a few symbols in each plane. The last plane has
 * the masks, and the others the side bytes. */
struct masks_form {
    size_t blocks, raw, planes;
    size_t sizes[MOST_PLANES];
};

struct records {
    size_t count;
    uint8_t *blocks, *raw, *planes[MOST_PLANES];
};

/* NULL for a type that has none. */
const struct masks_form *masks_form_of(const struct number_type *type);

/* Joining may read one byte past the raw bytes and past the masks. */
void masks_split(const struct number_type *type, struct records records);
void masks_join(const struct number_type *type, struct records records);

#endif
