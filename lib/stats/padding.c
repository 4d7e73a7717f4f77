/* The distances between long runs of zeros suggest a period. The window is then folded into rows of
 * that length, and the columns that are nearly always zero are the padding. */
#include "stats/padding.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "stats/histogram.h"

enum {
    PROBES = 32,
    STRIDE = 32,        /* zeros that are skipped at once */
    SHORTEST_ROW = 256, /* a shorter period is folded several at a time, to fill the vectors */
    MOST_JOINED = 64,   /* periods between two long gaps */
    FEW_ROWS = 4,       /* fewer agree by chance too often, unless they are nearly empty */
};

/* A run of zeros. */
struct gap {
    size_t start, end;
};

static struct gap gap_around(struct span bytes, size_t at)
{
    struct gap gap = {at, at};

    while (gap.start >= STRIDE && all_zero(bytes.bytes + gap.start - STRIDE, STRIDE))
        gap.start -= STRIDE;
    while (gap.start && !bytes.bytes[gap.start - 1])
        gap.start--;
    while (gap.end + STRIDE <= bytes.size && all_zero(bytes.bytes + gap.end, STRIDE))
        gap.end += STRIDE;
    while (gap.end < bytes.size && !bytes.bytes[gap.end])
        gap.end++;
    return gap;
}

/* The first gap of at least `least` bytes that starts within `reach` of `from`, or an empty one. */
static struct gap next_gap(struct span bytes, size_t from, size_t reach, size_t least)
{
    for (size_t at = from + least; at < MIN(from + reach + least, bytes.size); at += least) {
        struct gap gap = bytes.bytes[at] ? (struct gap){0} : gap_around(bytes, at);

        if (gap.end - gap.start >= least)
            return gap;
    }
    return (struct gap){0};
}

static int by_length(const void *a, const void *b)
{
    const struct gap *x = a, *y = b;

    return (x->end - x->start > y->end - y->start) - (x->end - x->start < y->end - y->start);
}

static size_t commonest(const size_t *values, size_t count)
{
    size_t best = 0, most = 0;

    for (size_t i = 0; i < count; i++) {
        size_t equal = 0;

        for (size_t j = i; j < count; j++)
            equal += values[j] == values[i];
        if (equal > most) {
            most = equal;
            best = values[i];
        }
    }
    return best;
}

/* The commonest distance from one long gap to the next, or 0. A probe hits a gap in proportion to
 * its length, so the gaps at the upper quartile are those between tiles, not those within. */
static size_t guess_period(struct span bytes, size_t longest)
{
    struct gap gaps[PROBES];
    size_t step = bytes.size / PROBES, count = 0, distances[2 * PROBES], votes = 0;

    for (size_t i = 0; step && i < PROBES; i++) {
        size_t at = i * step + (size_t)(splitmix64(i) % step);

        if (!bytes.bytes[at] && (!count || at >= gaps[count - 1].end))
            gaps[count++] = gap_around(bytes, at);
    }
    if (!count)
        return 0;
    qsort(gaps, count, sizeof *gaps, by_length);
    struct gap typical = gaps[(count - 1) * 3 / 4];
    size_t length = typical.end - typical.start, least = length - length / 4;
    for (size_t i = 0; i < count; i++) {
        if (gaps[i].end - gaps[i].start < least)
            continue;
        struct gap next = next_gap(bytes, gaps[i].end, longest, least);
        if (next.end && gaps[i].start)
            distances[votes++] = next.start - gaps[i].start;
        if (next.end && next.end < bytes.size)
            distances[votes++] = next.end - gaps[i].end;
    }
    size_t period = commonest(distances, votes);
    return period <= longest ? period : 0;
}

/* Counts, for each column of the period, the rows in which it is not zero. Returns the rows. */
static size_t fold(struct span bytes, size_t period, uint32_t counts[LONGEST_PERIOD])
{
    size_t periods = MAX(MIN(SHORTEST_ROW, bytes.size / 8) / period, 1), width = periods * period;
    size_t rows = bytes.size / width;
    uint8_t sums[LONGEST_PERIOD];

    memset(counts, 0, width * sizeof *counts);
    for (size_t row = 0; row < rows;) {
        memset(sums, 0, width);
        for (size_t end = MIN(row + UINT8_MAX, rows); row < end; row++) {
#pragma omp simd
            for (size_t i = 0; i < width; i++)
                sums[i] = (uint8_t)(sums[i] + (bytes.bytes[row * width + i] != 0));
        }
#pragma omp simd
        for (size_t i = 0; i < width; i++)
            counts[i] += sums[i];
    }
    for (size_t i = width - 1; i >= period; i--)
        counts[i - period] += counts[i];
    return rows * periods;
}

/* Marks the columns that hold values. Returns false unless they are at most half of all, and a byte
 * that is set is so in over 40% of the other rows. That allows for values that are zero, and for
 * two tensors in one window, but not for rows that were pruned at random. */
static bool find_columns(struct span bytes, size_t period, uint8_t used[LONGEST_PERIOD])
{
    uint32_t counts[LONGEST_PERIOD];
    uint64_t rows = fold(bytes, period, counts), squares = 0;
    uint32_t stray = (uint32_t)(rows / 8), columns = 0, set = 0;

#pragma omp simd reduction(+ : columns, set, squares)
    for (size_t i = 0; i < period; i++) {
        used[i] = counts[i] > stray;
        columns += used[i];
        set += counts[i];
        squares += (uint64_t)counts[i] * counts[i];
    }
    if (rows < FEW_ROWS && (16 * columns > period || period & (period - 1)))
        return false;
    return 2 * columns <= period &&
           (double)(squares - set) > (0.4 + 1 / (double)rows) * (double)(set * (rows - 1));
}

/* Takes periods from all over the window, starting where a run of values does. `used`
 * covers two periods. */
static void take_sample(struct span bytes, const uint8_t *used, struct padding *padding)
{
    uint16_t places[LONGEST_PERIOD / 2];
    size_t period = padding->period, first = 0, count = 0;

    while (!used[first] || used[first + period - 1])
        first++;
    size_t runs = 0, column = 0;
    do {
        for (runs++; used[first + column]; column++)
            places[count++] = (uint16_t)column;
        column = gap_around((struct span){used + first, period}, column).end;
    } while (column < period);
    padding->mean_run = count / runs;
    size_t step = period * MAX(bytes.size / period * count / PADDING_SAMPLE, 1), size = 0;
    for (size_t at = first; at < bytes.size && size + count <= PADDING_SAMPLE; at += step)
        for (size_t i = 0; i < count && at + places[i] < bytes.size; i++)
            padding->sample[size++] = bytes.bytes[at + places[i]];
    padding->first = first;
    padding->sample_size = size;
}

bool padding_find(struct span bytes, struct padding *padding)
{
    size_t period = guess_period(bytes, MIN(bytes.size / 2, LONGEST_PERIOD));
    uint8_t used[2 * LONGEST_PERIOD];

    if (!period || !find_columns(bytes, period, used))
        return false;
    /* Values that are zero join gaps, so the guess may be a multiple of the period. */
    for (size_t factor = 2; factor <= MOST_JOINED; factor++)
        while (period % factor == 0 &&
               memcmp(used, used + period / factor, period - period / factor) == 0)
            period /= factor;
    memcpy(used + period, used, period);
    padding->period = period;
    take_sample(bytes, used, padding);
    return true;
}
