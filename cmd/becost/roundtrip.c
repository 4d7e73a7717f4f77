#include "roundtrip.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "commands.h"
#include "io/progress.h"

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

static bool round_trip(struct roundtrip *trip, uint64_t size, double weight)
{
    do {
        struct span block = {trip->plain.block, 0};

        if (!reader_next(&trip->plain, &block) && trip->plain.failed)
            return false;
        if (!coder_pump(&trip->encoder, block, !reader_left(&trip->plain),
                        (struct sink){decode, trip}))
            return false;
        progress_add((uint64_t)(weight * (double)block.size));
    } while (reader_left(&trip->plain));
    return (trip->decoder.done && trip->matched == size) || fail("the stream ends too soon");
}

static bool run_library(const struct measurement *job, struct cost *cost)
{
    const struct backend *backend = job->backend;
    uint64_t size = job->input.bytes;
    struct roundtrip trip = {
        .plain = {job->input.source, job->input.offset, job->input.offset + size, .quiet = true}};

    trip.original = trip.plain;
    bool good = reader_allocate(&trip.plain, CODEC_BLOCK) &&
                reader_allocate(&trip.original, READER_BLOCK) &&
                coder_open(&trip.encoder, &backend->codec->encoder, backend, size) &&
                coder_open(&trip.decoder, &backend->codec->decoder, backend, size) &&
                round_trip(&trip, size, job->weight);
    coder_close(&trip.encoder);
    coder_close(&trip.decoder);
    reader_free(&trip.plain);
    reader_free(&trip.original);
    *cost = (struct cost){
        .packed = trip.packed,
        .encode_ns = trip.encoder.nanoseconds,
        .decode_ns = trip.decoder.nanoseconds,
        .decode_memory = trip.decoder.peak_memory,
    };
    if (!good && !trip.plain.failed && !trip.original.failed)
        error_reword("%s: %s", backend->name, error_cause());
    return good;
}

static bool run_command(const struct measurement *job, struct cost *cost)
{
    bool good = command_run(job->backend, job->input, cost);

    progress_add((uint64_t)(job->weight * (double)job->input.bytes));
    return good || fail_reworded("%s: %s", job->backend->name, error_cause());
}

bool roundtrip_run(const struct measurement *job, struct cost *cost)
{
    struct cost best = {.encode_ns = UINT64_MAX, .decode_ns = UINT64_MAX};

    for (int i = 0; i < job->repeats; i++) {
        if (!(job->backend->codec == &codec_command ? run_command : run_library)(job, cost)) {
            *cost = (struct cost){.failed = true};
            return false;
        }
        cost->encode_ns = best.encode_ns = MIN(best.encode_ns, cost->encode_ns);
        cost->decode_ns = best.decode_ns = MIN(best.decode_ns, cost->decode_ns);
    }
    return true;
}

void cost_add(struct cost *sum, const struct cost *cost)
{
    sum->packed += cost->packed;
    sum->encode_ns += cost->encode_ns;
    sum->decode_ns += cost->decode_ns;
    sum->decode_memory = MAX(sum->decode_memory, cost->decode_memory);
    sum->error += cost->error;
    sum->failed |= cost->failed;
}
