/* Symbols under a table for each factor of 1.41 in the size that is expected of them. The steps
 * coding is just that, and the pairs coding builds on it. */
#ifndef WPK_CODINGS_STEPS_H
#define WPK_CODINGS_STEPS_H

#include "base/byteorder.h"
#include "wpk/codings/codings.h"

bool is_byte_weight(const struct number_type *type);

/* The value that the weights lie around. */
uint8_t steps_zero(const struct block *block);

/* A magnitude of 1 is at level 0, or a little more. */
KERNEL_BODY uint16_t level_of_step(int32_t magnitude)
{
    return (uint16_t)((bits_of_float((float)magnitude) >> 21) - 4 * 127);
}

/* Appends the scales and the stream. `levels` are the workspace's keys, and are overwritten. */
bool steps_write(struct workspace *space, const uint8_t *symbols, uint16_t *levels, size_t count,
                 size_t row, struct buffer *out);

/* Takes both off `coded`. Then steps_read gives up to STRIP_VALUES symbols at a time, in order. */
bool steps_open(struct workspace *space, struct span *coded, size_t count);
void steps_read(struct workspace *space, size_t first, size_t count, uint8_t *symbols);

#endif
