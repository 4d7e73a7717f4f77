/* The profiles: which plans are tried on an image. The smallest is written. */
#ifndef TILEPACK_PROFILE_H
#define TILEPACK_PROFILE_H

#include "backends/backends.h"
#include "base/workers.h"
#include "plan.h"

#define PROFILE_NAMES "fast|balanced|maximum"

enum profile { PROFILE_FAST, PROFILE_BALANCED, PROFILE_MAXIMUM };

enum { ANY = -1, MOST_TPK_BACKENDS = 8 };

struct tpk_options {
    enum profile profile;
    struct backends backends; /* none for those of the profile */
    int planar, color;        /* or ANY */
    uint64_t memory;          /* that a decoder may need */
    struct budget budget;     /* for packing */
    bool tries_fast;
};

/* Fills in `tries_fast` and the profile's backends, and fails on a choice that no .tpk file can
 * hold. */
bool tpk_check_options(struct tpk_options *options);

/* Keeps the image's metadata too, if that has a spool. */
bool tpk_pack(struct image *image, const struct tpk_options *options, struct sink sink);

/* Chooses as tpk_pack does, but without fast. Fails if the winner has no costs per tile. */
bool tpk_map(struct image *image, const struct tpk_options *options, tile_cost_use *use,
             void *context);

bool tpk_tries_mix(const struct tpk_options *options);

#endif
