/* One part's bytes, unpacked and checked. */
#ifndef PARTS_EXTRACT_H
#define PARTS_EXTRACT_H

#include "parts/parts.h"
#include "parts/spending.h"

bool part_can_unpack(const struct part *part);

bool part_extract(struct listing *listing, struct part *part, struct sink sink);

/* Gets the first bytes of a part that can be unpacked, and lowers `size` if it has fewer. */
bool part_peek(struct listing *listing, struct part *part, uint8_t *bytes, size_t *size);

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

#endif
