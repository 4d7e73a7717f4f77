#include "codec/pack.h"

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "reader.h"

bool pack_bytes(const struct backend *backend, struct span bytes, uint64_t *packed)
{
    struct coder coder;

    *packed = 0;
    bool good = coder_open(&coder, &backend->codec->encoder, backend, bytes.size) &&
                coder_pump(&coder, bytes, true, count_bytes, packed);
    coder_close(&coder);
    return good;
}

bool pack_source(const struct backend *backend, struct source *source, uint64_t *packed)
{
    struct reader reader = {.source = source, .end = source->size, .quiet = true};
    struct coder coder;
    bool good = coder_open(&coder, &backend->codec->encoder, backend, source->size) &&
                reader_allocate(&reader, CODEC_BLOCK);

    for (*packed = 0; good && !coder.done;) {
        struct span block = {reader.block, 0};

        good = (reader_next(&reader, &block) || !reader.failed) &&
               coder_pump(&coder, block, !reader_left(&reader), count_bytes, packed);
    }
    coder_close(&coder);
    reader_free(&reader);
    return good;
}

/* An encoder's tables take up to 32 MiB whatever its input. Were they handed back to the system
 * after each tile, faulting them in again would cost more than the packing. */
struct backend pack_probe(struct backend backend)
{
#ifdef M_MMAP_MAX
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
    backend.probe = true;
    return backend;
}
