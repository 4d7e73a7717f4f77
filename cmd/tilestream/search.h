/* Finding the earlier tiles that a tile is most like. */
#ifndef TILESTREAM_SEARCH_H
#define TILESTREAM_SEARCH_H

#include "tiles/tile.h"

enum { SHORTLIST_LIMIT = 64 };

struct search {
    const struct ring *ring;
    uint32_t reach, maxval;
    bool refs, geoms;
    size_t shortlist;
};

/* Sets the hashes that the search needs of every tile. */
void search_prepare(struct tile *tile);

/* Finds up to `shortlist` references for the tile at `index`, the closest first. An exact repeat
 * ends the search, and is the only one. */
bool search_tile(const struct search *search, uint64_t index, struct choice *choices,
                 size_t *count);

#endif
