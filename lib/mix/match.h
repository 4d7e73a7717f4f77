/* The match model: earlier places with a neighbourhood like this one, at any distance in two
 * dimensions.
 *
 * The decoder finds the same places, so no distance is ever written. The pixels so far form one
 * sequence, in which the pixel above is `width` back. */
#ifndef MIX_MATCH_H
#define MIX_MATCH_H

#include <stddef.h>
#include <stdint.h>

enum { FROM_LEFT, FROM_ABOVE, FROM_TABLE, MATCHES };

/* A column takes its hint from this far ahead in the row above: shapes lean both ways, and
 * a match is found only some way into one. */
enum { MATCH_LEAD = 4 };

struct match {
    uint32_t distance, color;
    uint32_t mismatch; /* a weighted count of unequal neighbours; NO_MATCH if the distance is 0 */
};

enum { NO_MATCH = 255 };

struct matcher {
    ptrdiff_t width;
    uint32_t window, table_bits;
    uint32_t *history, *now; /* colours; `now` is the pixel being coded */
    uint32_t position;       /* of `now`, modulo 2^32 */
    uint32_t *table;         /* the latest position of each hashed neighbourhood */
    uint32_t *columns, left; /* the distances last chosen */
};

/* How many colours the history needs room for. */
size_t match_history_size(uint32_t width, uint32_t window);
void match_start_row(struct matcher *matcher);

/* The hashes are of a wide neighbourhood and of a narrow one. Returns the best match. */
size_t match_find(struct matcher *matcher, size_t x, uint64_t wide, uint64_t narrow,
                  struct match matches[MATCHES]);
void match_update(struct matcher *matcher, size_t x, const struct match matches[MATCHES],
                  uint32_t color);

#endif
