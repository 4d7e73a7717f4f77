#include "stats/chunker.h"

#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"

enum { BATCH = 256 }; /* positions that are hashed together */

/* Of the 16 bytes before `end`, less four. The constant keeps zeros from being a cut. */
KERNEL_BODY uint32_t hash_before(const uint8_t *end)
{
    uint32_t hash = load_le32(end - 16) * 0x9e3779b1u + load_le32(end - 8);

    return (hash * 0x85ebca6bu + load_le32(end - 4)) * 0xc2b2ae35u + 0x80000000u;
}

/* Words four bytes apart are neighbours in a vector, so each of the four phases gets its own. */
KERNEL_BODY bool batch_has_cut(const uint8_t *start, uint32_t threshold)
{
    uint32_t least = UINT32_MAX;

#pragma omp simd reduction(min : least)
    for (size_t i = 0; i < BATCH; i += 4) {
        uint32_t first = MIN(hash_before(start + i), hash_before(start + i + 1));
        uint32_t second = MIN(hash_before(start + i + 2), hash_before(start + i + 3));

        least = MIN(least, MIN(first, second));
    }
    return least < threshold;
}

/* The first cut from `from` to `to` inclusive, or 0. */
KERNEL_BODY size_t scan(const uint8_t *bytes, size_t from, size_t to, uint32_t threshold)
{
    while (from + BATCH <= to && !batch_has_cut(bytes + from, threshold))
        from += BATCH;
    for (; from <= to; from++)
        if (hash_before(bytes + from) < threshold)
            return from;
    return 0;
}

FOR_AVX2 static size_t scan_avx2(const uint8_t *bytes, size_t from, size_t to, uint32_t threshold)
{
    return scan(bytes, from, to, threshold);
}

/* The length of the chunk that the bytes start with, or 0 if it needs more. There is no cut in the
 * first `scanned` of them. */
static size_t find_cut(size_t mean, struct span bytes, size_t scanned)
{
    size_t shortest = mean / 4, longest = LONGEST_CHUNK_FACTOR * mean;
    size_t from = MAX(shortest, scanned + 1), to = MIN(longest, bytes.size);
    uint32_t threshold = (uint32_t)(UINT32_MAX / (mean - shortest));
    size_t cut = machine_has_avx2() ? scan_avx2(bytes.bytes, from, to, threshold)
                                    : scan(bytes.bytes, from, to, threshold);

    return cut ? cut : bytes.size >= longest ? longest : 0;
}

bool chunker_add(struct chunker *chunker, struct span bytes)
{
    struct buffer *pending = &chunker->pending;

    while (pending->size && bytes.size) {
        size_t before = pending->size;

        if (!buffer_append(pending, bytes.bytes, MIN(bytes.size, chunker->mean)))
            return false;
        size_t cut = find_cut(chunker->mean, buffer_span(pending), before);
        pending->size = cut ? cut : pending->size;
        span_skip(&bytes, pending->size - before);
        if (cut && !chunker_flush(chunker))
            return false;
    }
    for (size_t cut; (cut = find_cut(chunker->mean, bytes, 0)); span_skip(&bytes, cut))
        if (!sink_write(chunker->sink, bytes.bytes, cut))
            return false;
    return buffer_append(pending, bytes.bytes, bytes.size);
}

static bool add_span(void *chunker, struct span bytes)
{
    return chunker_add(chunker, bytes);
}

struct sink chunker_sink(struct chunker *chunker)
{
    return (struct sink){add_span, chunker};
}

bool chunker_flush(struct chunker *chunker)
{
    size_t size = chunker->pending.size;

    chunker->pending.size = 0;
    return !size || sink_write(chunker->sink, chunker->pending.data, size);
}

void chunker_free(struct chunker *chunker)
{
    buffer_free(&chunker->pending);
}
