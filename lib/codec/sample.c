/* Every unit gets a guess from its entropy and its repeats, and a random lot. The sample is the
 * units with the lowest lots, and measures only how wrong the guesses are in each stratum. */
#include "codec/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "stats/histogram.h"

enum {
    FEWEST_KEPT = 2, /* in any stratum, so that it has a variance */
    STRIDE = 16,
    PROBES = 128,
    HASH_BITS = 12,
};

/* A unit on its own ends its last deflate block early, which costs part of a block's header: from
 * 0 to 65 bytes on real models, by how the blocks fall. Half of that is taken off, and the doubt
 * goes into the interval. */
enum { CUT_COST = 32, CUT_DOUBT = 42 };

/* Deflate's best: a match of 258 bytes in two bits. */
enum { BEST_RATIO = 1032 };

static size_t hash_of(uint64_t word)
{
    return (size_t)(word * HASH_GOLDEN >> (64 - HASH_BITS));
}

/* The share of the unit that lies in a repeat of 23 bytes or more within deflate's reach. Every
 * sixteenth position is remembered, so one of sixteen in a row meets it. */
static double repeated_share(const struct unit *unit)
{
    uint32_t seen[1 << HASH_BITS] = {0};
    size_t remembered = HISTORY - unit->history, found = 0;

    for (size_t probe = 0; probe < PROBES; probe++) {
        /* Probes at even steps would keep time with the rows of a tensor. */
        size_t start =
            HISTORY + probe * (UNIT / PROBES) + splitmix64(probe) % (UNIT / PROBES - 2 * STRIDE);
        bool repeats = false;

        for (; remembered < start; remembered += STRIDE)
            seen[hash_of(load_le(unit->bytes + remembered, 8))] = (uint32_t)remembered;
        for (size_t at = start; at < start + STRIDE; at++) {
            uint64_t word = load_le(unit->bytes + at, 8);
            size_t earlier = seen[hash_of(word)];

            repeats |=
                earlier && at - earlier <= HISTORY && load_le(unit->bytes + earlier, 8) == word;
        }
        found += repeats;
    }
    return (double)found / PROBES;
}

static void make_guess(struct unit *unit)
{
    struct histogram histogram = {{0}};

    histogram_count(&histogram, 1, (struct span){unit->bytes + HISTORY, UNIT});
    double entropy = histogram_entropy(&histogram), repeated = repeated_share(unit);
    unit->guess = UNIT * entropy / 8 * (1 - repeated);
    unit->stratum = 4 * (size_t)MIN(entropy, 7) +
                    (size_t)((repeated > 0.01) + (repeated > 0.1) + (repeated > 0.5));
}

static struct stratum *stratum_of(struct sample *sample, const struct unit *unit)
{
    return &sample->strata[unit->stream][unit->stratum];
}

/* The guess is worse where there are repeats, so those units are three times as likely to stay. */
static uint64_t handicap(const struct unit *unit)
{
    return unit->stratum % 4 ? unit->lot / 3 : unit->lot;
}

static void evict(struct sample *sample)
{
    struct unit **worst = NULL;

    for (struct unit **unit = sample->units; unit < sample->units + sample->count; unit++)
        if (stratum_of(sample, *unit)->kept > FEWEST_KEPT &&
            (!worst || handicap(*unit) > handicap(*worst)))
            worst = unit;
    if (!worst)
        return;
    stratum_of(sample, *worst)->kept--;
    stratum_of(sample, *worst)->cut = (*worst)->lot;
    free(*worst);
    *worst = sample->units[--sample->count];
}

void sample_start(struct sample *sample, size_t capacity, uint64_t seed)
{
    _Static_assert(MOST_STREAMS * STRATA * FEWEST_KEPT <= MOST_UNITS, "every stratum has room");

    *sample = (struct sample){.capacity = capacity, .seed = splitmix64(seed)};
    for (size_t i = 0; i < (size_t)MOST_STREAMS * STRATA; i++)
        sample->strata[i / STRATA][i % STRATA].cut = UINT64_MAX;
}

bool sample_offer(struct sample *sample, struct unit *unit)
{
    make_guess(unit);
    unit->order = sample->offered++;
    unit->lot = splitmix64(sample->seed + unit->order);
    struct stratum *stratum = stratum_of(sample, unit);
    stratum->units++;
    stratum->guesses += unit->guess;
    if (unit->lot > stratum->cut)
        return true;
    struct unit *copy = malloc(sizeof *copy);
    if (!copy)
        return fail(NO_MEMORY);
    sample->units[sample->count++] = memcpy(copy, unit, sizeof *copy);
    stratum->kept++;
    if (sample->count > sample->capacity)
        evict(sample);
    return true;
}

void sample_estimate(const struct sample *sample, size_t stream, struct estimate *estimate)
{
    double sums[STRATA] = {0}, squares[STRATA] = {0}, packed = 0, variance = 0, units = 0;

    for (size_t i = 0; i < sample->count; i++) {
        const struct unit *unit = sample->units[i];
        double miss = unit->stream == stream ? (double)unit->packed - unit->guess : 0;

        sums[unit->stratum] += miss;
        squares[unit->stratum] += miss * miss;
    }
    for (size_t i = 0; i < STRATA; i++) {
        const struct stratum *stratum = &sample->strata[stream][i];
        double all = (double)stratum->units, kept = (double)stratum->kept;

        if (stratum->kept)
            packed += stratum->guesses + all * sums[i] / kept;
        if (stratum->kept > 1)
            variance += all * (all - kept) / kept * MAX(squares[i] - sums[i] * sums[i] / kept, 0) /
                        (kept - 1);
        units += all;
    }
    estimate->packed +=
        (uint64_t)llround(MAX(packed - units * CUT_COST, units * UNIT / BEST_RATIO));
    estimate->error = hypot(2 * sqrt(variance), units * CUT_DOUBT);
}

void sample_free(struct sample *sample)
{
    while (sample->count)
        free(sample->units[--sample->count]);
}
