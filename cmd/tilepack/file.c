#include "file.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/error.h"
#include "io/spool.h"

static uint32_t add_crc(uint32_t before, const uint8_t *bytes, size_t size)
{
    return (uint32_t)crc32_z(before, bytes, size);
}

static const struct framing framing = {"the .tpk file", add_crc};

bool tpk_write(const struct tpk_header *header, struct source *payload, struct sink sink)
{
    struct chunks *chunks = allocate(1, sizeof *chunks);
    struct reader reader = spool_reader(payload);
    uint8_t bytes[TPK_HEADER_SIZE];

    tpk_write_header(header, bytes);
    bool good = chunks &&
                chunks_begin(chunks, &framing, (struct span){bytes, sizeof bytes}, sink) &&
                reader_drain(&reader, chunks_sink(chunks)) && chunks_end(chunks);
    free(chunks);
    return good;
}

bool tpk_open(struct chunks *chunks, struct reader *reader, struct tpk_header *header)
{
    uint8_t bytes[TPK_HEADER_SIZE];
    struct span start = {bytes, reader_copy(reader, bytes, sizeof bytes)};

    return !reader->failed && tpk_check_version(start) &&
           chunks_open(chunks, &framing, start, reader) && tpk_read_header(bytes, header);
}
