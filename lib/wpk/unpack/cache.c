#include "wpk/unpack/cache.h"

#include <stdlib.h>

#include "io/spool.h"

enum { SPOOL_MEMORY = 1 << 20 };

static void drop_oldest(struct cache *cache)
{
    struct cached *block = cache->oldest;

    cache->oldest = block->next;
    cache->size -= block->size;
    free(block->bytes);
    *block = (struct cached){.state = DROPPED};
}

static bool put_in_spool(struct cache *cache, struct cached *block, struct span bytes)
{
    if ((!cache->spool && !(cache->spool = spool_create(SPOOL_MEMORY))) ||
        !spool_append(cache->spool, bytes.bytes, bytes.size))
        return false;
    *block = (struct cached){
        .state = IN_SPOOL, .size = bytes.size, .place = cache->spool->size - bytes.size};
    return true;
}

bool cache_put(struct cache *cache, struct cached *block, uint8_t *bytes, size_t size)
{
    if (block->state == DROPPED) {
        bool good = put_in_spool(cache, block, (struct span){bytes, size});

        free(bytes);
        return good;
    }
    while (cache->oldest && cache->size + size > cache->limit)
        drop_oldest(cache);
    *block = (struct cached){.state = IN_MEMORY, .bytes = bytes, .size = size};
    *(cache->oldest ? &cache->latest->next : &cache->oldest) = block;
    cache->latest = block;
    cache->size += size;
    return true;
}

bool cache_read(const struct cache *cache, const struct cached *block, size_t offset,
                uint8_t *bytes, size_t size)
{
    if (block->state == IN_SPOOL)
        return source_read_all(cache->spool, block->place + offset, bytes, size);
    memcpy(bytes, block->bytes + offset, size);
    return true;
}

void cache_free(struct cache *cache)
{
    while (cache->oldest)
        drop_oldest(cache);
    source_close(cache->spool);
}
