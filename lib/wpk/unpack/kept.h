/* The decoded segments that later ones refer to, each until its last use. They lie in pages, the
 * first few in memory and the others in a temporary file, and a page is used again once it is free.
 * One thread adds segments while any number read. */
#ifndef WPK_KEPT_H
#define WPK_KEPT_H

#include "wpk/segment.h"

enum { KEPT_MEMORY = 16 << 20 };

struct kept *kept_create(void);
void kept_free(struct kept *kept);

/* Call for each segment in turn, once it is decoded. Keeps its bytes if it has a later use, and
 * drops the segments that have no more. */
bool kept_pass(struct kept *kept, const struct segment *segment, const uint8_t *bytes);

/* Reads earlier bytes of the original, for the segment at the offset `user`. */
bool kept_read(struct kept *kept, uint64_t user, uint64_t offset, uint8_t *bytes, size_t size);

#endif
