/* Falling back to a plain mode. Greedy choices can add up to a loss, since a tile that is cheap now
 * may be one that later tiles cannot match. So each strip is packed both as chosen and in each
 * plain mode, and at the end so is the whole stream. */
#ifndef TILESTREAM_FALLBACK_H
#define TILESTREAM_FALLBACK_H

#include "stream.h"
#include "tiles/strip.h"

/* The records of one strip, and how many of them each family of modes has. */
struct coded_strip {
    struct buffer records;
    uint64_t tiles[FAMILIES];
};

bool coded_strip_write(const struct coded_strip *strip, struct tile_output *output);

/* For one run of tiles, behind the header if it is `headed`. */
struct fallback *fallback_open(const struct tiling *tiling, const struct tile_options *options,
                               bool headed);
void fallback_close(struct fallback *fallback);

/* Keeps the cheapest form of the strip. */
bool fallback_add(struct fallback *fallback, const struct strip *strip,
                  const struct coded_strip *chosen);

/* The last 64K of the strips kept. */
struct span fallback_history(const struct fallback *fallback);

/* Writes the cheapest form of the stream. */
bool fallback_finish(struct fallback *fallback, struct tile_output *output);

#endif
