#include "summary.h"

#include <math.h>

#include "base/error.h"
#include "io/spool.h"

enum {
    FRACTION_BITS = 28,     /* 8 bits of entropy need the other four of a uint32_t */
    SPOOL_MEMORY = 2 << 20, /* the windows of 32 GiB at the default size */
    CHUNK = 4096,
};

bool summary_add(struct summary *summary, uint64_t offset, uint64_t bytes, double entropy, bool low)
{
    uint32_t fixed = (uint32_t)llround(ldexp(entropy, FRACTION_BITS));

    summary->windows++;
    summary->sum += entropy;
    if (low) {
        if (!summary->low++)
            summary->low_from = offset;
        summary->low_to = offset + bytes;
    }
    if (!summary->entropies)
        summary->entropies = spool_create(SPOOL_MEMORY);
    return summary->entropies && spool_append(summary->entropies, &fixed, sizeof fixed);
}

/* Finds the value that sorting would put at `rank`, a byte of it with each pass over the spool. */
static bool select_rank(struct source *spool, uint64_t rank, double *entropy)
{
    uint64_t prefix = 0;
    uint32_t chunk[CHUNK];

    for (int shift = 24; shift >= 0; shift -= 8) {
        uint64_t counts[256] = {0};
        unsigned byte = 0;
        size_t got;

        for (uint64_t offset = 0; offset < spool->size; offset += got) {
            if (!source_read(spool, offset, chunk, sizeof chunk, &got))
                return false;
            for (size_t i = 0; i < got / sizeof *chunk; i++)
                if (chunk[i] >> shift >> 8 == prefix)
                    counts[chunk[i] >> shift & 0xff]++;
        }
        for (; byte < 255 && rank >= counts[byte]; byte++)
            rank -= counts[byte];
        prefix = prefix << 8 | byte;
    }
    *entropy = ldexp((double)prefix, -FRACTION_BITS);
    return true;
}

bool summary_percentile(const struct summary *summary, unsigned percent, double *entropy)
{
    uint64_t place = (summary->windows - 1) * percent;
    double above;

    *entropy = NAN;
    if (!summary->windows)
        return true;
    if (!select_rank(summary->entropies, place / 100, entropy))
        return false;
    if (place % 100 == 0)
        return true;
    if (!select_rank(summary->entropies, place / 100 + 1, &above))
        return false;
    *entropy += (above - *entropy) * (double)(place % 100) / 100;
    return true;
}

void summary_reset(struct summary *summary)
{
    source_close(summary->entropies);
    *summary = (struct summary){0};
}
