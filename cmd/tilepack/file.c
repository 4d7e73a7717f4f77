#include "file.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "io/spool.h"

enum { METADATA_SIZE_BYTES = 4, METADATA_MEMORY = 1 << 20 };

static uint32_t add_crc(uint32_t before, const uint8_t *bytes, size_t size)
{
    return (uint32_t)crc32_z(before, bytes, size);
}

static const struct framing framing = {.what = "the .tpk file", .checksum = add_crc};
static const struct backend metadata_backend = {.codec = &codec_zlib, .level = 9, .name = "zlib-9"};

static bool copy_spool(struct source *spool, struct sink sink)
{
    struct reader reader = spool_reader(spool);

    return reader_drain(&reader, sink);
}

struct deflater {
    struct coder coder;
    struct source *packed;
};

static bool deflate_more(void *context, struct span bytes)
{
    struct deflater *deflater = context;

    return coder_pump(&deflater->coder, bytes, false, spool_sink(deflater->packed));
}

static bool write_metadata(struct source *metadata, struct sink sink)
{
    struct deflater deflater = {.packed = spool_create(METADATA_MEMORY)};
    uint8_t size[METADATA_SIZE_BYTES];
    bool good =
        deflater.packed &&
        coder_open(&deflater.coder, &codec_zlib.encoder, &metadata_backend, metadata->size) &&
        copy_spool(metadata, (struct sink){deflate_more, &deflater}) &&
        coder_pump(&deflater.coder, (struct span){0}, true, spool_sink(deflater.packed)) &&
        (deflater.packed->size <= UINT32_MAX || fail("has over 4 GiB of metadata"));

    if (good)
        store_le(size, sizeof size, deflater.packed->size);
    good = good && sink_write(sink, size, sizeof size) && copy_spool(deflater.packed, sink);
    coder_close(&deflater.coder);
    source_close(deflater.packed);
    return good;
}

bool tpk_write(struct tpk_header header, struct source *metadata, struct source *pixels,
               struct sink sink)
{
    struct chunks *chunks = allocate(1, sizeof *chunks);
    uint8_t bytes[TPK_HEADER_SIZE];

    header.has_metadata = metadata;
    tpk_write_header(&header, bytes);
    bool good = chunks &&
                chunks_begin(chunks, &framing, (struct span){bytes, sizeof bytes}, sink) &&
                (!metadata || write_metadata(metadata, chunks_sink(chunks))) &&
                copy_spool(pixels, chunks_sink(chunks)) && chunks_end(chunks);
    free(chunks);
    return good;
}

bool tpk_open(struct tpk_file *file, struct reader *reader)
{
    uint8_t bytes[TPK_HEADER_SIZE];
    struct span start = {bytes, reader_copy(reader, bytes, sizeof bytes)};

    file->ahead = (struct span){0};
    return !reader->failed && tpk_check_version(start) &&
           chunks_open(&file->chunks, &framing, start, reader) &&
           tpk_read_header(bytes, &file->header);
}

bool tpk_next(struct tpk_file *file, struct span *bytes)
{
    *bytes = file->ahead;
    file->ahead = (struct span){0};
    return bytes->size || chunks_next(&file->chunks, bytes);
}

/* Gives from one byte up to `most`. */
static bool take(struct tpk_file *file, size_t most, struct span *bytes)
{
    if (!tpk_next(file, bytes))
        return false;
    if (!bytes->size)
        return fail(TPK_TOO_SHORT);
    file->ahead = *bytes;
    bytes->size = MIN(bytes->size, most);
    span_skip(&file->ahead, bytes->size);
    return true;
}

bool tpk_read(void *file, void *bytes, size_t size)
{
    struct span piece;

    for (size_t done = 0; done < size; done += piece.size) {
        if (!take(file, size - done, &piece))
            return false;
        memcpy((uint8_t *)bytes + done, piece.bytes, piece.size);
    }
    return true;
}

bool tpk_read_metadata(struct tpk_file *file, struct sink sink)
{
    struct coder_ops one_stream = codec_zlib.decoder;
    struct coder coder = {0};
    uint8_t size[METADATA_SIZE_BYTES];
    struct span piece;

    one_stream.concatenates = false;
    bool good = tpk_read(file, size, sizeof size) &&
                coder_open(&coder, &one_stream, &metadata_backend, UINT64_MAX);
    for (size_t left = good ? load_le32(size) : 0; good && left; left -= piece.size)
        good = take(file, left, &piece) && coder_pump(&coder, piece, false, sink);
    good = good && (coder.done || fail_damaged("its metadata ends too soon"));
    coder_close(&coder);
    return good;
}
