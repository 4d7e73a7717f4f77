#include "file.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"
#include "io/spool.h"

enum { METADATA_MEMORY = 1 << 20 };

/* The first byte of compact metadata has the PNG's depth less 1, and these above it. */
enum { TYPE_SHIFT = 4, INTERLACED = 0x80 };

static uint32_t add_crc(uint32_t before, const uint8_t *bytes, size_t size)
{
    return (uint32_t)crc32_z(before, bytes, size);
}

static const struct framing framing = {.what = "the .tpk file", .checksum = add_crc};
static const struct backend metadata_backend = {.codec = &codec_zlib, .level = 9, .name = "zlib-9"};

bool tpk_write_varint(uint64_t value, struct sink sink)
{
    uint8_t bytes[LONGEST_VARINT];
    struct buffer varint = {.data = bytes, .capacity = sizeof bytes}; /* never has to grow */

    return varint_append(&varint, value) && sink_write(sink, bytes, varint.size);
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

static bool deflate_chunks(const struct png_metadata *metadata, struct source *packed)
{
    struct deflater deflater = {.packed = packed};
    bool good =
        coder_open(&deflater.coder, &raw_deflate, &metadata_backend, metadata->needed) &&
        spool_copy(metadata->spool, 0, metadata->needed, (struct sink){deflate_more, &deflater}) &&
        coder_pump(&deflater.coder, (struct span){0}, true, spool_sink(packed));

    coder_close(&deflater.coder);
    return good;
}

static bool write_metadata(const struct png_metadata *metadata, struct sink sink)
{
    const struct png_header *png = &metadata->header;
    uint8_t form = (uint8_t)((png->depth - 1) | png->color_type << TYPE_SHIFT |
                             (png->interlaced ? INTERLACED : 0));
    struct source *packed = spool_create(METADATA_MEMORY);
    bool good = packed && (!metadata->needed || deflate_chunks(metadata, packed)) &&
                sink_write(sink, &form, 1) && tpk_write_varint(packed->size, sink) &&
                spool_copy(packed, 0, packed->size, sink);

    source_close(packed);
    return good;
}

bool tpk_write(struct tpk_header header, const struct png_metadata *metadata, struct source *pixels,
               struct sink sink)
{
    struct chunks *chunks = allocate(1, sizeof *chunks);
    uint8_t bytes[TPK_HEADER_SIZE];

    header.has_metadata = header.compact_metadata = metadata;
    tpk_write_header(&header, bytes);
    bool good = chunks &&
                chunks_begin(chunks, &framing, (struct span){bytes, sizeof bytes}, sink) &&
                (!metadata || write_metadata(metadata, chunks_sink(chunks))) &&
                spool_copy(pixels, 0, pixels->size, chunks_sink(chunks)) && chunks_end(chunks);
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
        return fail_damaged(TPK_TOO_SHORT);
    file->ahead = *bytes;
    bytes->size = MIN(bytes->size, most);
    span_skip(&file->ahead, bytes->size);
    return true;
}

bool tpk_read(struct tpk_file *file, void *bytes, size_t size)
{
    struct span piece;

    for (size_t done = 0; done < size; done += piece.size) {
        if (!take(file, size - done, &piece))
            return false;
        memcpy((uint8_t *)bytes + done, piece.bytes, piece.size);
    }
    return true;
}

bool tpk_read_varint(struct tpk_file *file, uint64_t *value)
{
    struct varint varint = {0};
    uint8_t byte;

    do {
        if (!tpk_read(file, &byte, 1))
            return false;
    } while (!varint_add_byte(&varint, byte) && varint.length < LONGEST_VARINT);
    *value = varint.value;
    return byte < 0x80 || fail_damaged("a number is too long");
}

/* Reads what comes before the deflated chunks, and gives their size. */
static bool read_metadata_head(struct tpk_file *file, uint64_t *size)
{
    uint8_t bytes[4] = {0};

    if (!tpk_read(file, bytes, file->header.compact_metadata ? 1 : sizeof bytes))
        return false;
    *size = load_le32(bytes);
    if (!file->header.compact_metadata)
        return true;
    file->metadata.header = (struct png_header){
        .width = file->header.shape.width,
        .height = file->header.shape.height,
        .depth = (uint8_t)(bytes[0] % (1 << TYPE_SHIFT) + 1),
        .color_type = (uint8_t)((bytes[0] & ~INTERLACED) >> TYPE_SHIFT),
        .interlaced = bytes[0] & INTERLACED,
    };
    return tpk_read_varint(file, size);
}

bool tpk_read_metadata(struct tpk_file *file, struct source *spool)
{
    struct png_metadata *metadata = &file->metadata;
    struct coder coder = {0};
    struct span piece = {0};
    uint64_t size = 0;

    png_metadata_open(metadata, file->header.compact_metadata, spool);
    bool good = read_metadata_head(file, &size) &&
                coder_open(&coder, metadata->compact ? &raw_inflate : &codec_zlib.decoder,
                           &metadata_backend, UINT64_MAX);
    for (uint64_t left = size; good && left; left -= piece.size)
        good = take(file, (size_t)MIN(left, SIZE_MAX), &piece) &&
               coder_pump(&coder, piece, false, metadata->sink);
    good = good && (coder.done || !size || fail_damaged("its metadata ends too soon"));
    coder_close(&coder);
    return good && png_metadata_finish(metadata) &&
           (png_metadata_suits(metadata, &file->header.shape) || fail_damaged(METADATA_UNFIT));
}
