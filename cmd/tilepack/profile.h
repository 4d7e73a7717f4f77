/* The profiles: which backends and layouts may be tried on an image. */
#ifndef TILEPACK_PROFILE_H
#define TILEPACK_PROFILE_H

#include "backends/backends.h"
#include "base/workers.h"
#include "header.h"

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

bool tpk_tries_mix(const struct tpk_options *options);

#endif
