#include "codec/pack.h"

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/error.h"
#include "io/spool.h"

bool pack_bytes(const struct backend *backend, struct span bytes, uint64_t *packed)
{
    struct coder coder;

    *packed = 0;
    bool good = coder_open(&coder, &backend->codec->encoder, backend, bytes.size) &&
                coder_pump(&coder, bytes, true, counting_sink(packed));
    coder_close(&coder);
    return good;
}

bool pack_readers(const struct backend *backend, struct reader *readers, size_t count,
                  uint64_t *packed)
{
    uint64_t left = 0;
    struct coder coder;

    for (size_t i = 0; i < count; i++)
        left += reader_left(&readers[i]);
    size_t capacity = (size_t)MIN(left, CODEC_BLOCK);
    uint8_t *block = allocate(capacity, 1);
    bool good = coder_open(&coder, &backend->codec->encoder, backend, left) && block;
    for (size_t i = 0; good && i < count; i++)
        good = reader_allocate(&readers[i], READER_BLOCK);
    for (*packed = 0; good && !coder.done;) {
        size_t size = 0;

        for (size_t i = 0; good && i < count; i++) {
            size += reader_copy(&readers[i], block + size, capacity - size);
            good = !readers[i].failed;
        }
        left -= size;
        good = good && coder_pump(&coder, (struct span){block, size}, !left, counting_sink(packed));
    }
    for (size_t i = 0; i < count; i++)
        reader_free(&readers[i]);
    coder_close(&coder);
    free(block);
    return good;
}

bool pack_spool(const struct backend *backend, struct source *spool, uint64_t *packed)
{
    struct reader reader = spool_reader(spool);

    return pack_readers(backend, &reader, 1, packed);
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
