#include "codec/chunks.h"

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
    return reader_need_unbuffered(chunks->reader, bytes, size, chunks->framing->what);
}

/* One read takes a chunk and the length of the next. */
static bool get_chunk(struct chunks *chunks, uint8_t room[CHUNK_ROOM])
{
    add(chunks, chunks->next_length, LENGTH_BYTES);
    chunks->size = load_le(chunks->next_length, LENGTH_BYTES);
    chunks->ended = chunks->size < FULL;
    if (!get(chunks, room, chunks->ended ? chunks->size + CHECKSUM_BYTES : CHUNK_ROOM))
        return false;
    if (!chunks->ended)
        memcpy(chunks->next_length, room + FULL + CHECKSUM_BYTES, LENGTH_BYTES);
    add(chunks, room, chunks->size);
    chunks->offset += CHECKSUM_BYTES;
    return load_le(room + chunks->size, CHECKSUM_BYTES) == chunks->checksum ||
           fail_damaged("the checksum at byte %" PRIu64 " does not match",
                        chunks->offset - CHECKSUM_BYTES);
}

bool chunks_open(struct chunks *chunks, const struct framing *framing, struct span header,
                 struct reader *reader)
{
    start(chunks, framing, header);
    chunks->reader = reader;
    chunks->waiting = true;
    return get(chunks, chunks->next_length, LENGTH_BYTES) && get_chunk(chunks, chunks->bytes);
}

bool chunks_next_into(struct chunks *chunks, uint8_t room[CHUNK_ROOM], struct span *bytes)
{
    if (chunks->waiting)
        memmove(room, chunks->bytes, chunks->size);
    else if (chunks->ended)
        chunks->size = 0;
    else if (!get_chunk(chunks, room))
        return false;
    chunks->waiting = false;
    *bytes = (struct span){room, chunks->size};
    return true;
}

bool chunks_next(struct chunks *chunks, struct span *bytes)
{
    return chunks_next_into(chunks, chunks->bytes, bytes);
}
