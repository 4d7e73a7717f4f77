#include "codec/guess.h"

#include <math.h>

#include "base/error.h"
#include "base/hash.h"
#include "stats/histogram.h"

enum {
    REACH = 32 << 10, /* deflate's window */
    STRIDE = 17,      /* odd, so that the positions kept fall on every phase of a value */
    PROBES = 96,
    HASH_BITS = 13,
    LANES = 4,
};

/* Shares of the bytes, or bits per byte. */
struct features {
    double entropy, lane_entropy, block_entropy;
    double long_repeats;  /* bytes in a repeat of 24 or more */
    double short_repeats; /* positions whose three bytes are those of a position that was kept */
};

static size_t slot_of(uint64_t bytes)
{
    return (size_t)(bytes * HASH_GOLDEN >> (64 - HASH_BITS));
}

/* Every 17th position is kept in two hash tables, so one of 17 in a row meets any long repeat.
 * `bytes` has the block from `start` on. */
static void probe_repeats(const uint8_t *bytes, size_t start, struct features *sums)
{
    enum { STEP = GUESS_BLOCK / PROBES, THREE = 0xffffff };
    uint16_t by_eight[1 << HASH_BITS] = {0}, by_three[1 << HASH_BITS] = {0};
    size_t kept = 1, longs = 0, shorts = 0;

    for (size_t probe = 0; probe < PROBES; probe++) {
        /* Probes at even steps would alias with the row stride of a tensor. */
        size_t first = start + probe * STEP + splitmix64(probe) % (STEP - STRIDE - 8);
        bool repeats = false;

        for (; kept * STRIDE < first; kept++) {
            uint64_t word = load_le(bytes + kept * STRIDE, 8);

            by_eight[slot_of(word)] = by_three[slot_of(word & THREE)] = (uint16_t)kept;
        }
        for (size_t at = first; at < first + STRIDE; at++) {
            uint64_t word = load_le(bytes + at, 8);
            size_t eight = by_eight[slot_of(word)] * (size_t)STRIDE;
            size_t three = by_three[slot_of(word & THREE)] * (size_t)STRIDE;

            repeats |= (at - eight - 1 < REACH) & (load_le(bytes + eight, 8) == word);
            shorts += (at - three - 1 < REACH) & !((load_le(bytes + three, 8) ^ word) & THREE);
        }
        longs += repeats;
    }
    sums->long_repeats += (double)longs / PROBES;
    sums->short_repeats += (double)shorts / (PROBES * STRIDE);
}

/* Deflate starts new codes every 16K or so of literals, so the entropy is that of each quarter. */
static void count_bytes(const uint8_t *block, struct features *sums)
{
    enum { QUARTER = GUESS_BLOCK / 4 };
    struct histogram all[LANES] = {0}, whole = {0};

    for (size_t quarter = 0; quarter < 4; quarter++) {
        struct histogram lanes[LANES] = {0}, total = {0};

        histogram_count(lanes, LANES, (struct span){block + quarter * QUARTER, QUARTER});
        for (size_t lane = 0; lane < LANES; lane++) {
            histogram_merge(&total, &lanes[lane]);
            histogram_merge(&all[lane], &lanes[lane]);
        }
        sums->entropy += histogram_entropy(&total) / 4;
        histogram_merge(&whole, &total);
    }
    sums->block_entropy += histogram_entropy(&whole);
    for (size_t lane = 0; lane < LANES; lane++)
        sums->lane_entropy += histogram_entropy(&all[lane]) / LANES;
}

static size_t level_of(double value, const double *thresholds, size_t count)
{
    size_t level = 0;

    while (level < count && value > thresholds[level])
        level++;
    return level;
}

/* A stratum's number has these digits, from the lowest: whether the lanes differ, the level of
 * short repeats, that of long ones, and the whole bits of entropy. */
size_t strata_distance(size_t first, size_t second)
{
    static const size_t bases[] = {2, 5, 4, 8}, weights[] = {1, 2, 4, 1};
    size_t distance = 0;

    for (size_t i = 0; i < LENGTH(bases); first /= bases[i], second /= bases[i], i++)
        distance += weights[i] * (MAX(first % bases[i], second % bases[i]) -
                                  MIN(first % bases[i], second % bases[i]));
    return distance;
}

struct guess guess_piece(const struct piece *piece)
{
    static const double long_levels[] = {0.015, 0.1, 0.5},
                        short_levels[] = {0.002, 0.015, 0.06, 0.25};
    static const double long_spreads[] = {0.015, 0.05, 0.1, 0.1};
    static const double short_spreads[] = {0, 0.02, 0.04, 0.05, 0.05};
    size_t blocks = piece_bytes(piece).size / GUESS_BLOCK;
    struct features sums = {0};

    for (size_t at = piece->history; at < piece->memory.size; at += GUESS_BLOCK) {
        const uint8_t *block = (const uint8_t *)piece->memory.data + at;

        count_bytes(block, &sums);
        probe_repeats(block - MIN(at, REACH), MIN(at, REACH), &sums);
    }
    double entropy = sums.entropy / (double)blocks, longs = sums.long_repeats / (double)blocks;
    size_t long_level = level_of(longs, long_levels, LENGTH(long_levels));
    size_t short_level =
        level_of(sums.short_repeats / (double)blocks, short_levels, LENGTH(short_levels));
    bool lanes_differ = sums.lane_entropy / (double)blocks < entropy - 0.25;
    size_t bits = (size_t)MIN(entropy, 7);

    /* A packed size lies between 0 and a little over the entropy. */
    return (struct guess){
        .packed = entropy / 8 * (1 - longs),
        .stratum = ((bits * 4 + long_level) * 5 + short_level) * 2 + lanes_differ,
        .spread =
            fmin(fmax(long_spreads[long_level], short_spreads[short_level]), entropy / 8 + 0.002),
        .drift =
            long_level > 1 ? 0 : fmax(sums.block_entropy / (double)blocks - entropy - 0.1, 0) / 8,
    };
}
