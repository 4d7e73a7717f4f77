#include "io/chunks.h"

#include <inttypes.h>

#include "base/byteorder.h"
#include "base/error.h"

/* A chunk that is not full is the last. */
enum { LENGTH_BYTES = 2, CHECKSUM_BYTES = 4, FULL = UINT16_MAX };

static void add(struct chunks *chunks, const uint8_t *bytes, size_t size)
{
    chunks->checksum = chunks->framing->checksum(chunks->checksum, bytes, size);
    chunks->offset += size;
}

static void start(struct chunks *chunks, const struct framing *framing, struct span header)
{
    chunks->framing = framing;
    chunks->offset = chunks->size = chunks->checksum = 0;
    add(chunks, header.bytes, header.size);
}

bool chunks_begin(struct chunks *chunks, const struct framing *framing, struct span header,
                  struct sink sink)
{
    start(chunks, framing, header);
    chunks->sink = sink;
    return sink_write(sink, header.bytes, header.size);
}

/* The checksums are left out of later ones: a CRC over bytes and their own CRC is a constant, which
 * would let chunks be dropped or swapped unnoticed. */
static bool put_chunk(struct chunks *chunks, const uint8_t *bytes, size_t size)
{
    uint8_t length[LENGTH_BYTES], checksum[CHECKSUM_BYTES];

    store_le(length, LENGTH_BYTES, size);
    add(chunks, length, LENGTH_BYTES);
    add(chunks, bytes, size);
    store_le(checksum, CHECKSUM_BYTES, chunks->checksum);
    chunks->offset += CHECKSUM_BYTES;
    chunks->size = 0;
    return sink_write(chunks->sink, length, LENGTH_BYTES) &&
           sink_write(chunks->sink, bytes, size) &&
           sink_write(chunks->sink, checksum, CHECKSUM_BYTES);
}

static bool write_payload(void *context, struct span bytes)
{
    struct chunks *chunks = context;

    for (size_t size; (size = MIN(bytes.size, FULL - chunks->size)); span_skip(&bytes, size)) {
        if (size < FULL)
            memcpy(chunks->bytes + chunks->size, bytes.bytes, size);
        chunks->size += size;
        if (chunks->size == FULL &&
            !put_chunk(chunks, size < FULL ? chunks->bytes : bytes.bytes, FULL))
            return false;
    }
    return true;
}

struct sink chunks_sink(struct chunks *chunks)
{
    return (struct sink){write_payload, chunks};
}

bool chunks_end(struct chunks *chunks)
{
    return put_chunk(chunks, chunks->bytes, chunks->size);
}

static bool get(struct chunks *chunks, uint8_t *bytes, size_t size)
{
    return reader_need(chunks->reader, bytes, size, chunks->framing->what);
}

static bool get_chunk(struct chunks *chunks)
{
    uint8_t field[CHECKSUM_BYTES];

    if (!get(chunks, field, LENGTH_BYTES))
        return false;
    add(chunks, field, LENGTH_BYTES);
    chunks->size = load_le(field, LENGTH_BYTES);
    chunks->ended = chunks->size < FULL;
    bool in_block = chunks->size + CHECKSUM_BYTES <= chunks->reader->ahead.size;
    chunks->current = in_block ? chunks->reader->ahead.bytes : chunks->bytes;
    if (in_block)
        span_skip(&chunks->reader->ahead, chunks->size);
    if ((!in_block && !get(chunks, chunks->bytes, chunks->size)) ||
        !get(chunks, field, CHECKSUM_BYTES))
        return false;
    add(chunks, chunks->current, chunks->size);
    chunks->offset += CHECKSUM_BYTES;
    return load_le(field, CHECKSUM_BYTES) == chunks->checksum ||
           fail("is damaged: the checksum at byte %" PRIu64 " does not match",
                chunks->offset - CHECKSUM_BYTES);
}

bool chunks_open(struct chunks *chunks, const struct framing *framing, struct span header,
                 struct reader *reader)
{
    start(chunks, framing, header);
    chunks->reader = reader;
    chunks->waiting = true;
    return get_chunk(chunks);
}

bool chunks_next(struct chunks *chunks, struct span *bytes)
{
    if (!chunks->waiting && chunks->ended)
        chunks->size = 0;
    else if (!chunks->waiting && !get_chunk(chunks))
        return false;
    chunks->waiting = false;
    *bytes = (struct span){chunks->current, chunks->size};
    return true;
}
