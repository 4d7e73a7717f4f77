/* The match finder's hash chains, built a batch of positions at a time.
 *
 * zlib walks the chain of a weak hash of three bytes, which on weights is mostly collisions. Here a
 * chain links only repeats of three bytes, and where those abound, a second links those of four.
 * But zlib gives up after so many steps, so the entries of its own chains are still counted. */
#ifndef CODEC_DEFLATE_CHAINS_H
#define CODEC_DEFLATE_CHAINS_H

#include "base/buffer.h"
#include "codec/deflate/repeats.h"

enum { MAX_DISTANCE_OF_3 = 4096 }; /* zlib drops a farther match of three bytes */
enum { MOST_HASH_BITS = 16, ZLIB_HASH_BITS = 15 };

struct chain {
    uint32_t links[RING];
    uint16_t repeats[RING]; /* the distance of the nearest, or 0; of four bytes, a few are false */
    uint32_t heads[1 << MOST_HASH_BITS];
    size_t width;      /* in bytes */
    size_t start, end; /* of the positions that were entered since the heads were cleared */
};

struct chains {
    struct chain of_3, of_4;
    uint8_t marks[RING / 8]; /* a bit for each position at which a match may start */

    uint16_t zlib_hashes[RING];
    uint16_t ranks[RING]; /* numbers the positions within each of zlib's chains */
    uint16_t next_ranks[1 << ZLIB_HASH_BITS];
    size_t ranked; /* the end of the positions that have ranks */

    struct span input;
    bool few_searches; /* a hint: the parse skips most positions, so one chain will do */
};

void chains_start(struct chains *chains, struct span input);

/* Enters what is new from the farthest match of `at` to at least `end`, and returns the widest
 * chain that has all of it. Position 0 is left out, as in zlib. */
const struct chain *chains_cover(struct chains *chains, size_t at, size_t end);

/* How many steps zlib takes from a position to a repeat of it. */
unsigned chains_count_steps(const struct chains *chains, size_t at, size_t distance);

static inline unsigned chains_steps(const struct chains *chains, size_t at, size_t distance)
{
    return at < chains->ranked
               ? (uint16_t)(chains->ranks[at % RING] - chains->ranks[(at - distance) % RING])
               : chains_count_steps(chains, at, distance);
}

#endif
