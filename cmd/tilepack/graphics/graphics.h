/* The coder for screens, documents and tile maps, whose pixels mostly repeat earlier ones. It has
 * copies of whole tiles, runs, a two-dimensional match model, and colours predicted from their
 * neighbours, all as binary decisions under logistic mixing. */
#ifndef TILEPACK_FAST_GRAPHICS_H
#define TILEPACK_FAST_GRAPHICS_H

#include "mix/ans.h"
#include "tilepack/fast/band.h"

/* Codes the band in the direction of `ans`, and finishes that. */
bool graphics_code(const struct band *band, struct ans *ans);

uint64_t graphics_memory(const struct shape *shape);

#endif
