/* Packing an image as its profile says: the smallest of what was tried is written. */
#ifndef TILEPACK_PACK_H
#define TILEPACK_PACK_H

#include "plan.h"
#include "profile.h"

/* Keeps the image's metadata too, if it has any. */
bool tpk_pack(struct image *image, const struct tpk_options *options, struct sink sink);

/* Chooses as tpk_pack does, but without fast. Fails if the winner has no costs per tile. */
bool tpk_map(struct image *image, const struct tpk_options *options, tile_cost_use *use,
             void *context);

#endif
