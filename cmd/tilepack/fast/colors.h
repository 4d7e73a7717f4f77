/* Rows of a band as colours, which have one byte for each channel: green or grey in the lowest, and
 * then red, blue and alpha, as far as there are any. */
#ifndef TILEPACK_FAST_COLORS_H
#define TILEPACK_FAST_COLORS_H

#include "band.h"

/* Samples of two bytes make two planes of colours. The second has the low bytes less the high ones,
 * which is 0 wherever a sample was widened from 8 bits. */
enum plane { PLANE_ONLY, PLANE_HIGH, PLANE_LOW };

void colors_load(uint32_t *colors, const struct band *band, size_t y, enum plane plane);

/* The high plane must be stored before the low one. */
void colors_store(const uint32_t *colors, const struct band *band, size_t y, enum plane plane);

#endif
