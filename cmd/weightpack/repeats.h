/* The first pass over a file: which stretches are copies, and where it repeats itself in ways that
 * only zstd will find. */
#ifndef WEIGHTPACK_REPEATS_H
#define WEIGHTPACK_REPEATS_H

#include "regions.h"

/* Each stretch of this size has one probe for short repeats. */
enum { PROBE_SPACING = 16 << 10 };

/* A copy lies within one region, and in whole values. */
struct copy {
    uint64_t offset, size, source;
    bool from_base;
};

struct kept_range {
    uint64_t offset, end;
};

/* Starts zeroed. */
struct repeats {
    struct buffer copies;    /* in order */
    struct buffer kept;      /* the ranges that they need again: in order, and apart */
    uint8_t *recent_matches; /* a bit for each probe: whether its bytes came not long before */
    uint64_t digest, base_digest;
};

/* `base` may be NULL. */
bool repeats_find(struct repeats *repeats, const struct regions *regions,
                  const struct regions *base, int threads);

/* How many probes of a stretch met a repeat. */
uint64_t repeats_recent_matches(const struct repeats *repeats, uint64_t offset, uint64_t size);
void repeats_free(struct repeats *repeats);

#endif
