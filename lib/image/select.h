/* Choosing each tile's mode by what the real backend charges for it. */
#ifndef IMAGE_SELECT_H
#define IMAGE_SELECT_H

#include "image/strip.h"
#include "image/tiles.h"

/* For one run of tiles, behind the header if it is `headed`. The stream is complete in `output`
 * after selector_finish. */
struct selector *selector_open(const struct tiling *tiling, const struct tile_options *options,
                               struct tile_output *output, bool headed);
bool selector_add(struct selector *selector, const struct strip *strip);
bool selector_finish(struct selector *selector);
void selector_close(struct selector *selector);

#endif
