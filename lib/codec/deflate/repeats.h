/* From a hash chain with its collisions to the nearest repeat of each position. */
#ifndef CODEC_DEFLATE_REPEATS_H
#define CODEC_DEFLATE_REPEATS_H

#include <stdint.h>

enum {
    WINDOW = 32 << 10,
    MIN_LOOKAHEAD = 262,                   /* what zlib keeps of it ahead of the parse */
    MAX_DISTANCE = WINDOW - MIN_LOOKAHEAD, /* and so the farthest match */
    BATCH = 1 << 10,                       /* positions are entered so many at a time */
    RING = 2 * WINDOW,                     /* the size of an array by position */
};

/* A position's stamp is its number and, above that, a tag: more bits of its hash. A link is the
 * difference between its stamp and the one before it in the chain. So links add up to a distance
 * and a difference of tags, and the latter is 0 at a repeat. */
enum { DISTANCE_BITS = 21, DISTANCE_MASK = (1 << DISTANCE_BITS) - 1 };

/* Gives the distance, or 0, for each position of the batch that is at `start` in the ring. */
void find_repeats(const uint32_t links[RING], uint32_t start, uint16_t repeats[BATCH]);
void find_repeats_plain(const uint32_t links[RING], uint32_t start, uint16_t repeats[BATCH]);

#endif
