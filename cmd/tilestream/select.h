/* Choosing each tile's mode by what the real backend charges for it. */
#ifndef TILESTREAM_SELECT_H
#define TILESTREAM_SELECT_H

#include "stream.h"
#include "tiles/strip.h"

/* For one run of tiles, behind the header if it is `headed`. The stream is complete in `output`
 * after selector_finish. */
struct selector *selector_open(const struct tiling *tiling, const struct tile_options *options,
                               struct tile_output *output, bool headed);
bool selector_add(struct selector *selector, const struct strip *strip);
bool selector_finish(struct selector *selector);
void selector_close(struct selector *selector);

#endif
