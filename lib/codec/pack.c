#include "codec/pack.h"

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/error.h"
#include "codec/deflate/join.h"
#include "io/spool.h"

enum { ZLIB_WRAPPER = 6 }; /* the header and the checksum, in bytes */

/* Readers that are read one after another. */
struct series {
    struct reader *reader, *end;
};

bool pack_is_counted(const struct backend *backend)
{
    return backend->codec == &codec_zlib && deflate_can_count(backend->level);
}

bool pack_bytes(const struct backend *backend, struct span bytes, uint64_t *packed)
{
    struct coder coder;

    *packed = 0;
    if (pack_is_counted(backend)) {
        bool counted = deflate_piece(backend->level, bytes, 0, true, packed);

        *packed += ZLIB_WRAPPER;
        return counted;
    }
    bool good = coder_open(&coder, &backend->codec->encoder, backend, bytes.size) &&
                coder_pump(&coder, bytes, true, counting_sink(packed));
    coder_close(&coder);
    return good;
}

static bool next_of_series(void *context, size_t *stream, struct span *bytes)
{
    struct series *series = context;

    *stream = 0;
    *bytes = (struct span){0};
    for (; series->reader < series->end && !reader_next(series->reader, bytes); series->reader++)
        if (series->reader->failed)
            return false;
    return true;
}

static bool count_readers(int level, struct series series, uint64_t *packed)
{
    struct deflate_counter counters[MOST_STREAMS];
    bool good =
        deflate_count_streams((struct streams){next_of_series, &series}, level, 1, counters);

    *packed = deflate_counted(counters) + ZLIB_WRAPPER;
    return good;
}

static bool encode_readers(const struct backend *backend, struct reader *readers, size_t count,
                           uint64_t *packed)
{
    uint64_t left = 0;
    struct coder coder;

    for (size_t i = 0; i < count; i++)
        left += reader_left(&readers[i]);
    size_t capacity = (size_t)MIN(left, CODEC_BLOCK);
    uint8_t *block = allocate(capacity, 1);
    bool good = coder_open(&coder, &backend->codec->encoder, backend, left) && block;
    for (*packed = 0; good && !coder.done;) {
        size_t size = 0;

        for (size_t i = 0; good && i < count; i++) {
            size += reader_copy(&readers[i], block + size, capacity - size);
            good = !readers[i].failed;
        }
        left -= size;
        good = good && coder_pump(&coder, (struct span){block, size}, !left, counting_sink(packed));
    }
    coder_close(&coder);
    free(block);
    return good;
}

bool pack_readers(const struct backend *backend, struct reader *readers, size_t count,
                  uint64_t *packed)
{
    bool good = true;

    for (size_t i = 0; good && i < count; i++)
        good = reader_allocate(&readers[i], READER_BLOCK);
    good = good &&
           (pack_is_counted(backend)
                ? count_readers(backend->level, (struct series){readers, readers + count}, packed)
                : encode_readers(backend, readers, count, packed));
    for (size_t i = 0; i < count; i++)
        reader_free(&readers[i]);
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
