#include "chunks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/byteorder.h"
#include "base/error.h"

/* A chunk that is not full is the last. */
enum { LENGTH_BYTES = 2, CRC_BYTES = 4, FULL = UINT16_MAX };

static void add(struct chunks *chunks, const uint8_t *bytes, size_t size)
{
    chunks->crc = (uint32_t)crc32_z(chunks->crc, bytes, size);
    chunks->offset += size;
}

static bool put(struct chunks *chunks, const uint8_t *bytes, size_t size)
{
    add(chunks, bytes, size);
    return sink_write(chunks->sink, bytes, size);
}

/* The checksums are left out of later ones: a CRC over bytes and their own CRC is a constant, which
 * would let chunks be dropped or swapped unnoticed. */
static bool put_chunk(struct chunks *chunks)
{
    uint8_t field[CRC_BYTES];

    store_le(field, LENGTH_BYTES, (uint32_t)chunks->size);
    if (!put(chunks, field, LENGTH_BYTES) || !put(chunks, chunks->bytes, chunks->size))
        return false;
    store_le(field, CRC_BYTES, chunks->crc);
    return sink_write(chunks->sink, field, CRC_BYTES);
}

bool chunks_write(const struct tpk_header *header, struct source *payload, struct sink sink)
{
    struct chunks *chunks = allocate(1, sizeof *chunks);
    uint8_t bytes[TPK_HEADER_SIZE];

    if (!chunks)
        return false;
    chunks->sink = sink;
    tpk_write_header(header, bytes);
    bool good = put(chunks, bytes, sizeof bytes);
    for (uint64_t offset = 0; good && offset <= payload->size; offset += FULL)
        good =
            source_read(payload, offset, chunks->bytes, FULL, &chunks->size) && put_chunk(chunks);
    free(chunks);
    return good;
}

static bool get(struct chunks *chunks, uint8_t *bytes, size_t size)
{
    return reader_need(chunks->reader, bytes, size, "the .tpk file");
}

static bool get_chunk(struct chunks *chunks)
{
    uint8_t field[CRC_BYTES];

    if (!get(chunks, field, LENGTH_BYTES))
        return false;
    add(chunks, field, LENGTH_BYTES);
    chunks->size = load_le(field, LENGTH_BYTES);
    chunks->ended = chunks->size < FULL;
    if (!get(chunks, chunks->bytes, chunks->size) || !get(chunks, field, CRC_BYTES))
        return false;
    add(chunks, chunks->bytes, chunks->size);
    chunks->offset += CRC_BYTES;
    return load_le(field, CRC_BYTES) == chunks->crc ||
           fail("is damaged: the checksum at byte %" PRIu64 " does not match",
                chunks->offset - CRC_BYTES);
}

bool chunks_open(struct chunks *chunks, struct reader *reader, struct tpk_header *header)
{
    uint8_t bytes[TPK_HEADER_SIZE];
    size_t size = reader_copy(reader, bytes, sizeof bytes);

    chunks->reader = reader;
    chunks->offset = chunks->crc = 0;
    chunks->waiting = true;
    add(chunks, bytes, size);
    return !reader->failed && tpk_check_version((struct span){bytes, size}) && get_chunk(chunks) &&
           tpk_read_header(bytes, header);
}

bool chunks_next(struct chunks *chunks, struct span *bytes)
{
    if (!chunks->waiting && chunks->ended)
        chunks->size = 0;
    else if (!chunks->waiting && !get_chunk(chunks))
        return false;
    chunks->waiting = false;
    *bytes = (struct span){chunks->bytes, chunks->size};
    return true;
}
