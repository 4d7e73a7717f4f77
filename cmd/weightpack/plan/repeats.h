/* The first pass over the bytes: their digests, which stretches are copies or zeros, and where they
 * repeat in ways that only zstd will find. */
#ifndef WEIGHTPACK_REPEATS_H
#define WEIGHTPACK_REPEATS_H

#include "regions.h"

/* Each stretch of this size has one probe for short repeats. */
enum { PROBE_SPACING = 16 << 10 };

enum origin { FROM_ORIGINAL, FROM_BASE, FROM_ZEROS };

/* A copy lies within one region, and in whole values. */
struct copy {
    uint64_t offset, size, source;
    enum origin origin;
};

/* Starts zeroed, but for `is_folder`. */
struct repeats {
    bool is_folder;

    uint64_t digest, folder_digest;
    struct buffer base_matches; /* struct copy, in order: those from the base, however short */
    struct buffer copies;       /* in order */
    uint8_t *distances;         /* for each probe: 0, or how long before its bytes came, in steps */
};

/* `base` has no source if there is none. Sets the digests of its files, and of a folder's own. */
bool repeats_find(struct repeats *repeats, const struct regions *regions,
                  const struct regions *base, int threads);

/* How many probes of a stretch met a repeat. */
uint64_t repeats_recent_matches(const struct repeats *repeats, uint64_t offset, uint64_t size);

/* The distance to the farthest of those repeats that is within `most`, rounded up; or 0. */
size_t repeats_reach(const struct repeats *repeats, uint64_t offset, uint64_t size, size_t most);

/* Whether so many of them are enough for zstd to gain on `size` bytes. */
static inline bool matches_are_common(uint64_t matches, uint64_t size)
{
    enum { LEAST_SHARE = 50 };

    return matches && matches >= size / PROBE_SPACING / LEAST_SHARE;
}

void repeats_free(struct repeats *repeats);

#endif
