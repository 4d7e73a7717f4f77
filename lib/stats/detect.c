#include "stats/detect.h"

#include <math.h>

#include "base/error.h"

double distance(const uint64_t *a, const uint64_t *b, size_t symbols)
{
    uint64_t a_total = 0, b_total = 0;
    double sum = 0;

    for (size_t i = 0; i < symbols; i++) {
        a_total += a[i];
        b_total += b[i];
    }
    double per_a = 1 / (double)MAX(a_total, 1), per_b = 1 / (double)MAX(b_total, 1);
    for (size_t i = 0; i < symbols; i++)
        sum += fabs((double)(int64_t)a[i] * per_a - (double)(int64_t)b[i] * per_b);
    return sum / 2;
}

/* Two samples of n bytes from one distribution lie up to 6.4 / sqrt(n) apart by chance. */
bool lanes_alike(const struct folded *a, const struct folded *b)
{
    return distance(a->counts, b->counts, FOLDED) <= 0.25 + 6.4 / sqrt((double)a->total + 1);
}

bool all_lanes_alike(const struct features *features)
{
    for (size_t lane = 0; lane < CLASS_LANES; lane++)
        if (!lanes_alike(&features->lanes[lane], &features->lanes[(lane + 1) % CLASS_LANES]))
            return false;
    return true;
}

/* The commonest value is left out, since pruning and clipping make it a spike. A bell must rise and
 * fall once, which is not counted either. */
double roughness(const struct histogram *histogram)
{
    const uint64_t *counts = histogram->counts;
    double jumps = 0, highest = 0, others = 0;
    size_t peak = 0;

    for (size_t i = 1; i < 256; i++)
        peak = counts[i] > counts[peak] ? i : peak;
    for (size_t i = 1; i < 256; i++) {
        double a = (double)counts[(peak + i) % 256], b = (double)counts[(peak + i % 255 + 1) % 256];

        jumps += MAX(fabs(a - b) - 1.5 * sqrt(a + b), 0);
        highest = MAX(highest, a);
        others += a;
    }
    return others > 0 ? (jumps - 2 * highest) / others : INFINITY;
}

/* Values that cannot be negative end at once below 0, which is no such edge. */
static bool has_edge(const uint64_t counts[256], size_t step)
{
    for (size_t last = step == 1 ? 0 : 1; last < 256; last++) {
        uint64_t least = UINT64_MAX, most = 0, beyond = 0;

        for (size_t i = 0; i < 8; i++) {
            least = MIN(least, counts[(last - i * step) % 256]);
            most = MAX(most, counts[(last - i * step) % 256]);
        }
        for (size_t i = 1; i <= 3; i++)
            beyond = MAX(beyond, counts[(last + i * step) % 256]);
        if (least >= 8 && most < 4 * least && 6 * beyond < least)
            return true;
    }
    return false;
}

bool is_bell(const struct histogram *histogram)
{
    return roughness(histogram) < 0.15 && !has_edge(histogram->counts, 1) &&
           !has_edge(histogram->counts, 255);
}

bool has_tails(const struct histogram *histogram, uint64_t count)
{
    uint64_t inside = count_between(histogram, 240, 255), least = inside;

    for (size_t i = 0; i < 256; i++) {
        inside += histogram->counts[i] - histogram->counts[(i + 240) % 256];
        least = MIN(least, inside);
    }
    return 2 * 16 * least < count;
}
