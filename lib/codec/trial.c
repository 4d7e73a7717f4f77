#include "codec/trial.h"

#include <inttypes.h>
#include <string.h>

#include "error.h"
#include "reader.h"

struct trial {
    struct coder encoder, decoder;
    struct reader plain, original; /* the encoder's input, and the same again for comparing */
    uint64_t packed, matched;
};

static bool compare(void *context, struct span decoded)
{
    struct trial *trial = context;
    struct span *expected = &trial->original.ahead;

    while (decoded.size) {
        if (!reader_fill(&trial->original))
            return !trial->original.failed && fail("the stream decodes to too many bytes");
        size_t size = MIN(decoded.size, expected->size);
        if (memcmp(decoded.bytes, expected->bytes, size) != 0)
            return fail("the decoded bytes differ from the input after byte %" PRIu64,
                        trial->matched);
        span_skip(&decoded, size);
        span_skip(expected, size);
        trial->matched += size;
    }
    return true;
}

static bool decode(void *context, struct span packed)
{
    struct trial *trial = context;

    trial->packed += packed.size;
    return coder_pump(&trial->decoder, packed, false, compare, trial);
}

static bool round_trip(struct trial *trial, uint64_t size)
{
    do {
        struct span block = {trial->plain.block, 0};

        if (!reader_next(&trial->plain, &block) && trial->plain.failed)
            return false;
        if (!coder_pump(&trial->encoder, block, !reader_left(&trial->plain), decode, trial))
            return false;
    } while (reader_left(&trial->plain));
    return (trial->decoder.done && trial->matched == size) || fail("the stream ends too soon");
}

bool trial_run(const struct backend *backend, struct source *source, uint64_t offset, uint64_t size,
               struct cost *cost)
{
    struct trial trial = {.plain = {.source = source, .offset = offset, .end = offset + size}};

    trial.original = trial.plain;
    trial.original.quiet = true;
    bool good = reader_allocate(&trial.plain, CODEC_BLOCK) &&
                reader_allocate(&trial.original, READER_BLOCK) &&
                coder_open(&trial.encoder, &backend->codec->encoder, backend, size) &&
                coder_open(&trial.decoder, &backend->codec->decoder, backend, size) &&
                round_trip(&trial, size);
    coder_close(&trial.encoder);
    coder_close(&trial.decoder);
    reader_free(&trial.plain);
    reader_free(&trial.original);
    *cost = (struct cost){
        .packed = trial.packed,
        .encode_ns = trial.encoder.nanoseconds,
        .decode_ns = trial.decoder.nanoseconds,
        .decode_memory = trial.decoder.peak_memory,
        .failed = !good,
    };
    return good || fail("%s: %s", backend->name, error_cause());
}

void cost_add(struct cost *sum, const struct cost *cost)
{
    sum->packed += cost->packed;
    sum->encode_ns += cost->encode_ns;
    sum->decode_ns += cost->decode_ns;
    sum->decode_memory = MAX(sum->decode_memory, cost->decode_memory);
    sum->failed |= cost->failed;
}
