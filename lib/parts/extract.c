#include "parts/extract.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/number.h"
#include "codec/codec.h"
#include "io/address.h"
#include "io/progress.h"
#include "io/reader.h"
#include "io/spool.h"
#include "parts/encoding/protobuf.h"
#include "parts/signatures.h"

enum { SPOOL_MEMORY = 1 << 20 };

struct extraction {
    struct part *part;
    struct sink sink;
    struct allowance *allowance;
    struct spending *spending; /* or NULL */
    struct coder decoder;
    uint64_t written;
    unsigned long crc;
    bool refused; /* by write_plain, and not by the decoder */
};

/* As `fail`, for a fault in the part's own bytes. */
#define fail_in_part(part, ...) ((part)->damaged = true, fail(__VA_ARGS__))

static bool check_allowance(const struct allowance *allowance, uint64_t size)
{
    return size <= allowance->left || fail("takes its file past the limit of %" PRIu64
                                           " unpacked bytes; BYTECOST_MAX_UNPACKED sets another",
                                           allowance->all);
}

static bool write_plain(void *context, struct span bytes)
{
    struct extraction *extraction = context;
    struct part *part = extraction->part;

    extraction->refused = true;
    if (bytes.size > part->unpacked - extraction->written)
        return fail_in_part(part,
                            "is damaged: it unpacks to more than its stated %" PRIu64 " bytes",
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

static bool blame_stream(struct part *part)
{
    return !error_is(ERROR_MEMORY) && fail_in_part(part, "is damaged: %s", error_cause());
}

static bool write_decoded(void *context, struct span bytes)
{
    struct extraction *extraction = context;

    return coder_pump(&extraction->decoder, bytes, false, (struct sink){write_plain, extraction}) ||
           (!extraction->refused && blame_stream(extraction->part));
}

/* Every step has room for a whole block, so that one mark stands for all of it. The output of
 * many steps is written at once. */
static bool write_marking(void *context, struct span bytes)
{
    struct extraction *extraction = context;
    struct coder *decoder = &extraction->decoder;
    size_t filled = 0;

    for (bool more = bytes.size; more;) {
        size_t offered = MIN(bytes.size, extraction->spending->step);
        struct span input = {bytes.bytes, offered};
        struct out_span room = {decoder->output + filled, SPENDING_BLOCK};

        if (decoder->done && !decoder->ops->concatenates)
            return fail_in_part(extraction->part, "is damaged: bytes follow the end of the stream");
        enum step step = decoder->ops->step(decoder, &input, false, &room);
        if (step == STEP_FAILED)
            return blame_stream(extraction->part);
        decoder->done = step == STEP_DONE;
        decoder->consumed += offered - input.size;
        span_skip(&bytes, offered - input.size);
        filled += SPENDING_BLOCK - room.size;
        if (room.size < SPENDING_BLOCK &&
            !spending_mark(extraction->spending, extraction->part->lead + decoder->consumed,
                           extraction->written + filled))
            return false;
        more = bytes.size || (!room.size && !decoder->done);
        if (!more || CODER_OUTPUT - filled < SPENDING_BLOCK) {
            if (!write_plain(extraction, (struct span){decoder->output, filled}))
                return false;
            filled = 0;
        }
    }
    return true;
}

static const struct coder_ops *decoder_of(const struct part *part)
{
    static const struct {
        const char *method;
        const struct coder_ops *decoder;
    } decoders[] = {{"deflate", &raw_inflate},
                    {"zlib", &codec_zlib.decoder},
                    {"gzip", &gzip_file_decoder},
                    {"zstd", &zstd_file_decoder},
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

bool part_can_unpack(const struct part *part)
{
    return part_is_stored(part) ||
           (!part->encrypted && (decoder_of(part) || strcmp(part->method, format_wpk.title) == 0 ||
                                 (part->field && part->unpacked != UNKNOWN)));
}

static bool extract(struct listing *listing, struct part *part, struct extraction *extraction)
{
    struct sink plain = {write_plain, extraction};
    struct sink packed = {extraction->spending ? write_marking : write_decoded, extraction};
    bool decoding = decoder_of(part), stated = part->unpacked != UNKNOWN;

    if (part->encrypted)
        return fail("is encrypted");
    if (part->file)
        return fail("is stored outside, in %.200s; --external lists where", part->file);
    if (!part_can_unpack(part))
        return fail("has the method %s; we unpack store, deflate, zlib, gzip, zstd and xz",
                    part->method);
    if (listing->format->unpack)
        return listing->format->unpack(listing, extraction->spending, plain);
    if ((stated && !check_allowance(extraction->allowance, part->unpacked)) ||
        !listing_locate(listing, part) ||
        (decoding && !open_decoder(&extraction->decoder, listing, part)))
        return false;
    progress_expect(part->bytes);

    /* The part's failure is not the container's, whose other parts may be sound. */
    struct reader reader = {listing->container.source, part->offset + part->lead,
                            .end = part->offset + part->bytes};
    if (part->field ? !protobuf_extract(&listing->container, part, plain)
                    : !reader_drain(&reader, decoding ? packed : plain)) {
        part->damaged |= listing->container.malformed;
        return false;
    }
    if (!stated && !extraction->decoder.done)
        return fail_in_part(part, "is truncated: its stream ends after %" PRIu64 " bytes",
                            extraction->written);
    if (stated && (extraction->written != part->unpacked ||
                   (decoding && part->bytes && !extraction->decoder.done)))
        return fail_in_part(part,
                            "is damaged: its stream ends after %" PRIu64 " of %" PRIu64 " bytes",
                            extraction->written, part->unpacked);
    return !part->has_crc || extraction->crc == part->crc ||
           fail_in_part(part, "is damaged: its CRC is %08lx, not the stated %08" PRIx32,
                        extraction->crc, part->crc);
}

bool part_extract_marking(struct listing *listing, struct part *part, struct allowance *allowance,
                          struct spending *spending, struct sink sink)
{
    struct extraction extraction = {
        .part = part, .sink = sink, .allowance = allowance, .spending = spending};
    bool good = extract(listing, part, &extraction);

    coder_close(&extraction.decoder);
    return good || fail_reworded("%.200s: %s", part->name, error_cause());
}

bool part_extract_within(struct listing *listing, struct part *part, struct allowance *allowance,
                         struct sink sink)
{
    return part_extract_marking(listing, part, allowance, NULL, sink);
}

bool part_extract(struct listing *listing, struct part *part, struct sink sink)
{
    return part_extract_within(listing, part, &(struct allowance){.left = UINT64_MAX}, sink);
}

/* Only a file of its own can have a base, so no other is let off what it says lies there. */
bool allowance_charge(struct allowance *allowance, const struct listing *listing,
                      const struct part *part)
{
    const char *address = listing->container.path;
    uint64_t size = part->unpacked - (address[address_root(address)] ? 0 : part->from_base);

    if (!check_allowance(allowance, size))
        return fail_reworded("%.200s: %s", part->name, error_cause());
    allowance->left -= size;
    return true;
}

struct source *part_open(struct listing *listing, struct part *part, struct allowance *allowance,
                         struct spending *spending, const char *address)
{
    if (part->contents)
        return allowance_charge(allowance, listing, part)
                   ? source_slice(part->contents, 0, part->unpacked, address)
                   : NULL;
    if (part_is_stored(part) && !part->file)
        return listing_locate(listing, part)
                   ? source_slice(listing->container.source, part->offset, part->bytes, address)
                   : NULL;
    struct source *spool = spool_create(SPOOL_MEMORY), *source = NULL;
    if (spool && part_extract_marking(listing, part, allowance, spending, spool_sink(spool)))
        source = source_slice(spool, 0, spool->size, address);
    if (spending)
        spending->plain = source;
    source_close(spool);
    return source;
}

static bool decode_start(struct container *container, struct part *part, struct coder *decoder,
                         struct out_span *room)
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
            return blame_stream(part);
        decoder->done = step == STEP_DONE;
        decoder->consumed = at - part->offset - part->lead - input.size;
        if (decoder->done && !decoder->ops->concatenates)
            break;
    }
    return true;
}

/* Fails once the room is full, which ends the unpacking. */
static bool fill_room(void *context, struct span bytes)
{
    struct out_span *room = context;
    size_t size = MIN(room->size, bytes.size);

    memcpy(room->bytes, bytes.bytes, size);
    room->bytes += size;
    room->size -= size;
    return room->size || fail("is enough");
}

/* Gets the first bytes of a part that can be unpacked, and lowers `size` if it has fewer. */
static bool peek(struct listing *listing, struct part *part, uint8_t *bytes, size_t *size)
{
    struct out_span room = {bytes, (size_t)MIN(*size, part->unpacked)};
    struct coder decoder = {0};

    *size = room.size;
    if (listing->format->unpack)
        return part_extract(listing, part, (struct sink){fill_room, &room}) || !room.size;
    if (!decoder_of(part))
        return bytes_at(&listing->container, part->offset, bytes,
                        *size = (size_t)MIN(*size, part->bytes));
    bool good = open_decoder(&decoder, listing, part) &&
                decode_start(&listing->container, part, &decoder, &room);
    coder_close(&decoder);
    *size -= room.size;
    return good || fail_reworded("%.200s: %s", part->name, error_cause());
}

static struct recognition recognize(struct span head)
{
    enum match match;
    const struct format *format = format_recognize(head, &match);
    const struct signature *known = match > MATCH_HINT ? NULL : signature_find(head);

    return (struct recognition){format, known                ? known->name
                                        : match > MATCH_HINT ? format_name(format)
                                                             : NULL};
}

/* The first block mostly tells, and a tensor may follow it. The container is passed by, so that
 * damage in one part does not keep the others from being read. */
static bool recognize_in_blocks(struct source *source, uint64_t offset, size_t size,
                                struct recognition *found)
{
    size_t sizes[] = {source_within_block(source, offset, size), size};
    uint8_t head[SIGNATURE_SIZE];

    for (size_t i = 0; i < LENGTH(sizes) && !found->format; i++) {
        if (!source_read_all(source, offset, head, sizes[i]))
            return false;
        *found = recognize((struct span){head, sizes[i]});
    }
    return true;
}

bool part_recognize(struct listing *listing, struct part *part, struct recognition *found)
{
    uint8_t head[SIGNATURE_SIZE];
    size_t size = (size_t)MIN(sizeof head, part->unpacked);

    *found = (struct recognition){0};
    if (part->contents)
        return recognize_in_blocks(part->contents, 0, size, found);
    if (listing->container.source->in_blocks && part_is_stored(part))
        return recognize_in_blocks(listing->container.source, part->offset,
                                   (size_t)MIN(size, part->bytes), found);
    if (!peek(listing, part, head, &size))
        return false;
    *found = recognize((struct span){head, size});
    return true;
}

bool allowance_start(struct allowance *allowance, uint64_t size)
{
    enum { BEST_RATIO = 1100 };
    const char *given = getenv("BYTECOST_MAX_UNPACKED");

    allowance->all = (UINT64_C(2) << 30) + BEST_RATIO * MIN(size, UINT64_C(1) << 50);
    if (given && *given && !number_parse_size(given, &allowance->all))
        return fail_reworded("BYTECOST_MAX_UNPACKED: '%.40s' %s", given, error_cause());
    allowance->left = allowance->all;
    return true;
}
