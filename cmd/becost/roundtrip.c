#include "roundtrip.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "io/reader.h"

struct roundtrip {
    struct coder encoder, decoder;
    struct reader plain, original; /* the encoder's input, and the same again for comparing */
    uint64_t packed, matched;
};

static bool compare(void *context, struct span decoded)
{
    struct roundtrip *trip = context;
    struct span *expected = &trip->original.ahead;

    while (decoded.size) {
        if (!reader_fill(&trip->original))
            return !trip->original.failed && fail("the stream decodes to too many bytes");
        size_t size = MIN(decoded.size, expected->size);
        if (memcmp(decoded.bytes, expected->bytes, size) != 0)
            return fail("the decoded bytes differ from the input after byte %" PRIu64,
                        trip->matched);
        span_skip(&decoded, size);
        span_skip(expected, size);
        trip->matched += size;
    }
    return true;
}

static bool decode(void *context, struct span packed)
{
    struct roundtrip *trip = context;

    trip->packed += packed.size;
    return coder_pump(&trip->decoder, packed, false, (struct sink){compare, trip});
}

static bool round_trip(struct roundtrip *trip, uint64_t size)
{
    do {
        struct span block = {trip->plain.block, 0};

        if (!reader_next(&trip->plain, &block) && trip->plain.failed)
            return false;
        if (!coder_pump(&trip->encoder, block, !reader_left(&trip->plain),
                        (struct sink){decode, trip}))
            return false;
    } while (reader_left(&trip->plain));
    return (trip->decoder.done && trip->matched == size) || fail("the stream ends too soon");
}

bool roundtrip_run(const struct backend *backend, struct source *source, uint64_t offset,
                   uint64_t size, struct cost *cost)
{
    struct roundtrip trip = {.plain = {.source = source, .offset = offset, .end = offset + size}};

    trip.original = trip.plain;
    trip.original.quiet = true;
    bool good = reader_allocate(&trip.plain, CODEC_BLOCK) &&
                reader_allocate(&trip.original, READER_BLOCK) &&
                coder_open(&trip.encoder, &backend->codec->encoder, backend, size) &&
                coder_open(&trip.decoder, &backend->codec->decoder, backend, size) &&
                round_trip(&trip, size);
    coder_close(&trip.encoder);
    coder_close(&trip.decoder);
    reader_free(&trip.plain);
    reader_free(&trip.original);
    *cost = (struct cost){
        .packed = trip.packed,
        .encode_ns = trip.encoder.nanoseconds,
        .decode_ns = trip.decoder.nanoseconds,
        .decode_memory = trip.decoder.peak_memory,
        .failed = !good,
    };
    if (!good && !trip.plain.failed && !trip.original.failed)
        error_set("%s: %s", backend->name, error_cause());
    return good;
}

void cost_add(struct cost *sum, const struct cost *cost)
{
    sum->packed += cost->packed;
    sum->encode_ns += cost->encode_ns;
    sum->decode_ns += cost->decode_ns;
    sum->decode_memory = MAX(sum->decode_memory, cost->decode_memory);
    sum->failed |= cost->failed;
}
