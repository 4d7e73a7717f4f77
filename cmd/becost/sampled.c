#include "sampled.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/process.h"
#include "codec/estimate.h"

/* Smaller pieces miss too much of what the strong backends find. */
enum { PIECE = 1 << 20, LAST_STAGE = SAMPLE_STAGES - 1 };

/* A piece starts with empty statistics, and cannot match earlier bytes. On models without long
 * repeats that costs up to this share of it. */
#define COLD_START 0.005

struct piece_source {
    struct source source;
    const uint8_t *bytes;
};

static bool read_piece(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    memcpy(bytes, ((struct piece_source *)source)->bytes + offset, size);
    return true;
}

struct figures {
    double packed[MOST_DRAWN + 1], encode_ns[MOST_DRAWN + 1], decode_ns[MOST_DRAWN + 1];
};

/* The costs of the pieces are `stride` apart. A decoder's window grows to the backend's reach. */
static struct cost extrapolate(const struct sample *sample, const struct backend *backend,
                               const struct cost *costs, size_t stride)
{
    uint64_t size = sample->bytes[0],
             window = MIN(backend->codec->encode_cost(backend, size).reach, size);
    struct figures figures;
    struct cost sum = {0};

    for (size_t i = 0; i < sample->count; i++) {
        const struct cost *cost = &costs[i * stride];

        cost_add(&sum, cost);
        figures.packed[i] = (double)cost->packed;
        figures.encode_ns[i] = (double)cost->encode_ns;
        figures.decode_ns[i] = (double)cost->decode_ns;
    }
    struct total packed = sample_packed(sample, 0, LAST_STAGE, figures.packed);
    bool grows = backend->codec->encoder.open && window > MAX(sum.decode_memory, PIECE);
    return (struct cost){
        .packed = (uint64_t)llround(packed.value),
        .encode_ns = (uint64_t)sample_scale(sample, 0, LAST_STAGE, figures.encode_ns),
        .decode_ns = (uint64_t)sample_scale(sample, 0, LAST_STAGE, figures.decode_ns),
        .decode_memory = sum.decode_memory + (grows ? window - PIECE : 0),
        .error = hypot(packed.error, COLD_START * (double)size),
        .failed = sum.failed,
    };
}

static bool measure_sample(const struct matrix_settings *settings, const struct sample *sample,
                           const struct extent *extent, struct cost *totals)
{
    static const struct source_ops ops = {.read = read_piece};
    size_t across = settings->backends->count;
    struct piece_source *sources = allocate(sample->count, sizeof *sources);
    struct batch_entry *entries = allocate(sample->count, sizeof *entries);
    struct cost *costs = allocate(sample->count * across, sizeof *costs);
    bool good = sources && entries && costs;
    uint64_t drawn = 0;

    for (size_t i = 0; good && i < sample->count; i++) {
        struct span bytes = piece_bytes(&sample->drawn[i].piece);

        sources[i] =
            (struct piece_source){{&ops, .size = bytes.size, .seekable = true}, bytes.bytes};
        entries[i] = (struct batch_entry){*extent, {&sources[i].source, 0, bytes.size}};
        drawn += bytes.size;
    }
    if (good)
        matrix_measure(settings, entries, sample->count, (double)extent->bytes / (double)drawn,
                       costs);
    for (size_t i = 0; good && i < across; i++)
        totals[i] = extrapolate(sample, &settings->backends->items[i], costs + i, across);
    free(sources);
    free(entries);
    free(costs);
    return good;
}

void sampled_measure(const struct matrix_settings *settings, struct sample_settings wanted,
                     const struct batch_entry *entry, struct cost *costs)
{
    struct reader reader = {entry->stored.source, entry->stored.offset,
                            entry->stored.offset + entry->stored.bytes, .quiet = true};
    struct sample *sample = reader_allocate(&reader, READER_BLOCK)
                                ? sample_draw(reader_stream(&reader), wanted, PIECE, 0,
                                              MIN(settings->budget.threads, 4))
                                : NULL;

    reader_free(&reader);
    for (size_t i = 0; i < settings->backends->count; i++)
        costs[i] = (struct cost){.failed = true};
    if (!sample || !measure_sample(settings, sample, &entry->extent, costs))
        complain(entry->extent.input->source->path);
    sample_free(sample);
}
