/* One part's bytes, unpacked and checked. */
#ifndef PARTS_EXTRACT_H
#define PARTS_EXTRACT_H

#include "parts/parts.h"

bool part_can_unpack(const struct part *part);

bool part_extract(struct listing *listing, struct part *part, struct sink sink);

/* What the first bytes of a part suggest. */
struct recognition {
    const struct format *format; /* to try it as, or NULL */
    const char *name;            /* of its format, which may be one that we do not open; or NULL */
};

/* The part must be one that can be unpacked. */
bool part_recognize(struct listing *listing, struct part *part, struct recognition *found);

/* How much may be unpacked from one file, against files that are made to unpack without end. */
struct allowance {
    uint64_t left, all;
};

/* Enough for deflate's best on a file of that size, or what BYTECOST_MAX_UNPACKED says. */
bool allowance_start(struct allowance *allowance, uint64_t size);

/* part_extract, within the allowance. */
bool part_extract_within(struct listing *listing, struct part *part, struct allowance *allowance,
                         struct sink sink);

/* The same, and notes in `spending` what each stretch took of the part's stream. */
bool part_extract_marking(struct listing *listing, struct part *part, struct allowance *allowance,
                          struct spending *spending, struct sink sink);

/* For a part whose `contents` are about to be read. */
bool allowance_charge(struct allowance *allowance, const struct listing *listing,
                      const struct part *part);

/* Its unpacked bytes as a seekable source with that address, in TMPDIR if need be. Only then is
 * `spending` filled in, unless it is NULL. A stored part needs no allowance. */
struct source *part_open(struct listing *listing, struct part *part, struct allowance *allowance,
                         struct spending *spending, const char *address);

#endif
