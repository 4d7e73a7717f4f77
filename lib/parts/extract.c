#include "parts/extract.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "base/byteorder.h"
#include "base/varint.h"
#include "codec/codec.h"
#include "io/progress.h"

struct extraction {
    const struct part *part;
    struct sink sink;
    struct coder decoder;
    uint64_t written;
    unsigned long crc;
    struct varint varint; /* it may go on in the next block */
};

static bool write_plain(void *context, struct span bytes)
{
    struct extraction *extraction = context;
    const struct part *part = extraction->part;

    if (bytes.size > part->unpacked - extraction->written)
        return fail("is damaged: it unpacks to more than its stated %" PRIu64 " bytes",
                    part->unpacked);
    if (part->has_crc)
        extraction->crc = crc32_z(extraction->crc, bytes.bytes, bytes.size);
    extraction->written += bytes.size;
    return sink_write(extraction->sink, bytes.bytes, bytes.size);
}

static bool write_decoded(void *context, struct span bytes)
{
    struct extraction *extraction = context;

    return coder_pump(&extraction->decoder, bytes, false, (struct sink){write_plain, extraction});
}

static bool write_varints(void *context, struct span bytes)
{
    struct extraction *extraction = context;
    uint8_t plain[8];

    for (size_t i = 0; i < bytes.size; i++) {
        if (extraction->varint.length == LONGEST_VARINT)
            return fail("is damaged: a varint is too long");
        if (!varint_add_byte(&extraction->varint, bytes.bytes[i]))
            continue;
        store_le(plain, sizeof plain, extraction->varint.value);
        extraction->varint = (struct varint){0};
        if (!write_plain(extraction, (struct span){plain, extraction->part->width}))
            return false;
    }
    return true;
}

static const struct coder_ops *decoder_of(const char *method)
{
    static const struct {
        const char *method;
        const struct coder_ops *decoder;
    } decoders[] = {{"deflate", &raw_inflate},
                    {"zlib", &codec_zlib.decoder},
                    {"zstd", &codec_zstd.decoder},
                    {"xz", &codec_xz.decoder}};

    for (size_t i = 0; i < LENGTH(decoders); i++)
        if (strcmp(decoders[i].method, method) == 0)
            return decoders[i].decoder;
    return NULL;
}

static bool extract(struct listing *listing, struct part *part, struct extraction *extraction)
{
    const struct coder_ops *decoder = decoder_of(part->method);
    struct sink sink = {decoder       ? write_decoded
                        : part->width ? write_varints
                                      : write_plain,
                        extraction};

    if (part->encrypted)
        return fail("is encrypted");
    if (part->file)
        return fail("is stored outside, in %.200s; --external lists where", part->file);
    if (sink.write == write_plain && strcmp(part->method, "store") != 0)
        return fail("has the method %s; we unpack store, deflate, zlib, zstd and xz", part->method);
    if (!listing_locate(listing, part) ||
        (decoder &&
         !coder_open(&extraction->decoder, decoder, &(struct backend){0}, part->unpacked)))
        return false;
    progress_expect(part->bytes);
    if (!container_stream(&listing->container, part->offset + part->lead, part->bytes - part->lead,
                          sink))
        return false;
    if (extraction->written != part->unpacked ||
        (decoder && part->bytes && !extraction->decoder.done))
        return fail("is damaged: its stream ends after %" PRIu64 " of %" PRIu64 " bytes",
                    extraction->written, part->unpacked);
    return !part->has_crc || extraction->crc == part->crc ||
           fail("is damaged: its CRC is %08lx, not the stated %08" PRIx32, extraction->crc,
                part->crc);
}

bool part_extract(struct listing *listing, struct part *part, struct sink sink)
{
    struct extraction extraction = {.part = part, .sink = sink};
    bool good = extract(listing, part, &extraction);

    coder_close(&extraction.decoder);
    return good || fail("%.200s: %s", part->name, error_cause());
}
