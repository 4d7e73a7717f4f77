#include "overlap.h"

#include "base/hash.h"
#include "base/intern.h"
#include "stats/chunker.h"

enum { MEAN_CHUNK = 2048 };

struct overlap {
    struct intern_table hashes;
    uint64_t shared;
};

static bool remember(void *context, struct span chunk)
{
    uint64_t hash = hash_bytes(chunk.bytes, chunk.size);
    size_t number;

    return intern(&((struct overlap *)context)->hashes, &hash, sizeof hash, &number);
}

static bool look_up(void *context, struct span chunk)
{
    struct overlap *overlap = context;
    uint64_t hash = hash_bytes(chunk.bytes, chunk.size);

    if (intern_lookup(&overlap->hashes, &hash, sizeof hash) != SIZE_MAX)
        overlap->shared += chunk.size;
    return true;
}

static bool chunk_all(struct reader *reader, struct sink sink)
{
    struct chunker chunker = {.mean = MEAN_CHUNK, .sink = sink};
    bool good = reader_drain(reader, chunker_sink(&chunker)) && chunker_flush(&chunker);

    chunker_free(&chunker);
    return good;
}

bool overlap_count(struct reader *first, struct reader *second, uint64_t *shared)
{
    struct overlap overlap = {0};
    bool good = chunk_all(first, (struct sink){remember, &overlap}) &&
                chunk_all(second, (struct sink){look_up, &overlap});

    intern_free(&overlap.hashes);
    *shared = overlap.shared;
    return good;
}
