#include "parts/extract.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/number.h"
#include "codec/codec.h"
#include "io/progress.h"
#include "io/reader.h"
#include "parts/encoding/protobuf.h"

struct extraction {
    const struct part *part;
    struct sink sink;
    struct allowance *allowance;
    struct coder decoder;
    uint64_t written;
    unsigned long crc;
    bool refused; /* by write_plain, and not by the decoder */
};

static bool check_allowance(const struct allowance *allowance, uint64_t size)
{
    return size <= allowance->left || fail("takes its file past the limit of %" PRIu64
                                           " unpacked bytes; BYTECOST_MAX_UNPACKED sets another",
                                           allowance->all);
}

static bool write_plain(void *context, struct span bytes)
{
    struct extraction *extraction = context;
    const struct part *part = extraction->part;

    extraction->refused = true;
    if (bytes.size > part->unpacked - extraction->written)
        return fail("is damaged: it unpacks to more than its stated %" PRIu64 " bytes",
                    part->unpacked);
    if (!check_allowance(extraction->allowance, bytes.size))
        return false;
    if (part->has_crc)
        extraction->crc = crc32_z(extraction->crc, bytes.bytes, bytes.size);
    extraction->written += bytes.size;
    extraction->allowance->left -= bytes.size;
    extraction->refused = !sink_write(extraction->sink, bytes.bytes, bytes.size);
    return !extraction->refused;
}

static bool blame_stream(void)
{
    return !error_is_memory() && fail("is damaged: %s", error_cause());
}

static bool write_decoded(void *context, struct span bytes)
{
    struct extraction *extraction = context;

    return coder_pump(&extraction->decoder, bytes, false, (struct sink){write_plain, extraction}) ||
           (!extraction->refused && blame_stream());
}

static const struct coder_ops *decoder_of(const struct part *part)
{
    static const struct {
        const char *method;
        const struct coder_ops *decoder;
    } decoders[] = {{"deflate", &raw_inflate},
                    {"zlib", &codec_zlib.decoder},
                    {"gzip", &gzip_file_decoder},
                    {"zstd", &codec_zstd.decoder},
                    {"xz", &xz_file_decoder}};

    for (size_t i = 0; i < LENGTH(decoders); i++)
        if (strcmp(decoders[i].method, part->method) == 0)
            return decoders[i].decoder;
    return NULL;
}

/* A whole file may come from zstd --long=31. */
static bool open_decoder(struct coder *coder, const struct listing *listing,
                         const struct part *part)
{
    struct backend backend = {.untimed = true,
                              .window_bits =
                                  listing->format->is_wrapper ? 30 + (sizeof(size_t) > 4) : 0};

    return coder_open(coder, decoder_of(part), &backend, part->unpacked);
}

bool part_is_stored(const struct part *part)
{
    return strcmp(part->method, "store") == 0 && !part->encrypted;
}

bool part_can_unpack(const struct part *part)
{
    return part_is_stored(part) ||
           (!part->encrypted && (decoder_of(part) || (part->field && part->unpacked != UNKNOWN)));
}

static bool extract(struct listing *listing, struct part *part, struct extraction *extraction)
{
    struct sink plain = {write_plain, extraction};
    bool decoding = decoder_of(part), stated = part->unpacked != UNKNOWN;

    if (part->encrypted)
        return fail("is encrypted");
    if (part->file)
        return fail("is stored outside, in %.200s; --external lists where", part->file);
    if (!part_can_unpack(part))
        return fail("has the method %s; we unpack store, deflate, zlib, gzip, zstd and xz",
                    part->method);
    if ((stated && !check_allowance(extraction->allowance, part->unpacked)) ||
        !listing_locate(listing, part) ||
        (decoding && !open_decoder(&extraction->decoder, listing, part)))
        return false;
    progress_expect(part->bytes);

    /* The part's failure is not the container's, whose other parts may be sound. */
    struct reader reader = {listing->container.source, part->offset + part->lead,
                            .end = part->offset + part->bytes};
    if (part->field
            ? !protobuf_extract(&listing->container, part, plain)
            : !reader_drain(&reader, decoding ? (struct sink){write_decoded, extraction} : plain))
        return false;
    if (!stated && !extraction->decoder.done)
        return fail("is truncated: its stream ends after %" PRIu64 " bytes", extraction->written);
    if (stated && (extraction->written != part->unpacked ||
                   (decoding && part->bytes && !extraction->decoder.done)))
        return fail("is damaged: its stream ends after %" PRIu64 " of %" PRIu64 " bytes",
                    extraction->written, part->unpacked);
    return !part->has_crc || extraction->crc == part->crc ||
           fail("is damaged: its CRC is %08lx, not the stated %08" PRIx32, extraction->crc,
                part->crc);
}

bool part_extract_within(struct listing *listing, struct part *part, struct allowance *allowance,
                         struct sink sink)
{
    struct extraction extraction = {.part = part, .sink = sink, .allowance = allowance};
    bool good = extract(listing, part, &extraction);

    coder_close(&extraction.decoder);
    return good || fail("%.200s: %s", part->name, error_cause());
}

bool part_extract(struct listing *listing, struct part *part, struct sink sink)
{
    return part_extract_within(listing, part, &(struct allowance){.left = UINT64_MAX}, sink);
}

static bool decode_start(struct container *container, const struct part *part,
                         struct coder *decoder, struct out_span *room)
{
    uint64_t at = part->offset + part->lead, end = part->offset + part->bytes;
    uint8_t block[SIGNATURE_SIZE];

    for (struct span input = {0}; room->size && (input.size || at < end);) {
        if (!input.size) {
            input = (struct span){block, (size_t)MIN(sizeof block, end - at)};
            if (!bytes_at(container, at, block, input.size))
                return false;
            at += input.size;
        }
        enum step step = decoder->ops->step(decoder, &input, false, room);
        if (step == STEP_FAILED)
            return blame_stream();
        decoder->done = step == STEP_DONE;
        decoder->consumed = at - part->offset - part->lead - input.size;
        if (decoder->done && !decoder->ops->concatenates)
            break;
    }
    return true;
}

bool part_peek(struct listing *listing, struct part *part, uint8_t *bytes, size_t *size)
{
    struct out_span room = {bytes, (size_t)MIN(*size, part->unpacked)};
    struct coder decoder = {0};

    *size = room.size;
    if (!decoder_of(part))
        return bytes_at(&listing->container, part->offset, bytes,
                        *size = (size_t)MIN(*size, part->bytes));
    bool good = open_decoder(&decoder, listing, part) &&
                decode_start(&listing->container, part, &decoder, &room);
    coder_close(&decoder);
    *size -= room.size;
    return good || fail("%.200s: %s", part->name, error_cause());
}

bool allowance_start(struct allowance *allowance, uint64_t size)
{
    enum { BEST_RATIO = 1100 };
    const char *given = getenv("BYTECOST_MAX_UNPACKED");

    allowance->all = (UINT64_C(2) << 30) + BEST_RATIO * MIN(size, UINT64_C(1) << 50);
    if (given && *given && !number_parse_size(given, &allowance->all))
        return fail("BYTECOST_MAX_UNPACKED: '%.40s' %s", given, error_cause());
    allowance->left = allowance->all;
    return true;
}
