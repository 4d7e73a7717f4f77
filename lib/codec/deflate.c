#include "codec/deflate.h"

#include "codec/codec.h"

static bool count(void *packed, struct span bytes)
{
    *(uint64_t *)packed += bytes.size;
    return true;
}

bool deflate_size(struct reader *reader, int level, uint64_t *packed)
{
    struct coder coder;
    bool good = coder_open(&coder, &raw_deflate, &(struct backend){.level = level}, UNBOUNDED);

    *packed = 0;
    for (struct span block; good && reader_next(reader, &block);)
        good = coder_pump(&coder, block, false, count, packed);
    good = good && !reader->failed && coder_pump(&coder, (struct span){0}, true, count, packed);
    coder_close(&coder);
    return good;
}
