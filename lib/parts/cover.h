/* A detailed listing as stretches that cover each byte of its container once. */
#ifndef PARTS_COVER_H
#define PARTS_COVER_H

#include "parts/parts.h"

struct stretch {
    struct part *part; /* or NULL for a filler; an earlier part may have taken some of its bytes */
    const char *name;
    uint64_t offset, end;
};

/* Calls `visit` for each stretch, in order. Bytes that several parts share go to the one that
 * starts first, is longest, or was added first. */
bool listing_cover(struct listing *listing, bool (*visit)(void *context, struct stretch stretch),
                   void *context);

#endif
