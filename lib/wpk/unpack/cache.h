/* Blocks that take work to make. The latest stay in memory. One that has to be made a second time
 * goes to a temporary file, so that none is made more than twice, however references are nested. */
#ifndef WPK_CACHE_H
#define WPK_CACHE_H

#include "io/source.h"

/* Starts zeroed, and must stay where it is. */
struct cached {
    enum { NEVER_MADE, IN_MEMORY, DROPPED, IN_SPOOL } state;
    uint8_t *bytes;
    size_t size;
    uint64_t place; /* in the spool */
    struct cached *next;
};

/* Starts zeroed, but for `limit`. */
struct cache {
    size_t limit, size; /* of the blocks in memory; the latest always fits */
    struct cached *oldest, *latest;
    struct source *spool;
};

static inline bool cached_is_there(const struct cached *block)
{
    return block->state == IN_MEMORY || block->state == IN_SPOOL;
}

/* Takes over the bytes of a block that is not there. They are from malloc. */
bool cache_put(struct cache *cache, struct cached *block, uint8_t *bytes, size_t size);

/* For a block that is there. */
bool cache_read(const struct cache *cache, const struct cached *block, size_t offset,
                uint8_t *bytes, size_t size);
void cache_free(struct cache *cache);

#endif
