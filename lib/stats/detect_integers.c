/* Detects integers: samples of 16 bits, descriptors, and quantized weights. */
#include <math.h>

#include "base/error.h"
#include "stats/detect.h"

/* Samples of fewer bits may be shifted left, so any set of equally common values will do. */
static bool is_uniform(const struct histogram *low, uint64_t count)
{
    double symbols = 0, odd = 0;

    for (size_t byte = 0; byte < 256; byte++) {
        symbols += low->counts[byte] > 0;
        odd += low->counts[byte] > 0 && byte % 2;
    }
    return (symbols > 200 || (symbols >= 4 && !odd)) &&
           histogram_entropy(low) > log2(symbols) - 0.2 - 184 / (double)count;
}

/* Every other byte is a smooth histogram, and those between are noise. Quiet signed samples have
 * only 0x00 and 0xff for high bytes. */
bool find_i16(const struct features *features, struct verdict *verdict)
{
    size_t place =
        histogram_entropy(&features->parity[1]) < histogram_entropy(&features->parity[0]);
    const struct histogram *high = &features->parity[place], *low = &features->parity[!place];
    uint64_t count = features->bytes / 2, zeros = high->counts[0], ones = high->counts[0xff];
    bool quiet = 5 * MIN(zeros, ones) > count && roughness(low) < 0.3;

    *verdict = (struct verdict){CONTENT_I16, .phase = !place};
    return count >= 256 && 10 * zeros < 9 * count && (quiet || is_uniform(low, count)) &&
           (roughness(high) < 0.15 || histogram_entropy(high) < 1.5) &&
           distance(high->counts, low->counts, 256) > 0.15 + 6.4 / sqrt((double)count) &&
           lanes_alike(&features->lanes[0], &features->lanes[2]) &&
           lanes_alike(&features->lanes[1], &features->lanes[3]);
}

/* Small integers in wider slots leave some lanes much emptier than others. */
bool is_descriptor(const struct features *features)
{
    uint64_t emptiest = 0, fullest = UINT64_MAX, lane_bytes = features->bytes / CLASS_LANES;

    for (size_t lane = 0; lane < CLASS_LANES; lane++) {
        emptiest = MAX(emptiest, features->lanes[lane].lane->counts[0]);
        fullest = MIN(fullest, features->lanes[lane].lane->counts[0]);
    }
    return 2 * emptiest > lane_bytes &&
           2 * (lane_bytes - MIN(emptiest, lane_bytes)) < lane_bytes - MIN(fullest, lane_bytes);
}

/* A block's f16 scale has its high byte always at odd places, or always at even ones. That leaves
 * a narrow bump in one of the two histograms. Columns of unlike weights make only broad ones. */
static bool has_block_scales(const struct features *features)
{
    enum { BUMP = 6 };
    const uint64_t *even = features->parity[0].counts, *odd = features->parity[1].counts;

    for (size_t start = BUMP + 1; start + 2 * BUMP <= FOLDED; start++) {
        double excess[3] = {0}, both = 0;

        for (size_t i = 0; i < 3 * (size_t)BUMP; i++) {
            size_t byte = start - BUMP + i, mirror = 256 - byte;
            double weight = i / BUMP == 1 ? 1 : 0.25;

            excess[i / BUMP] +=
                (double)even[byte] - (double)odd[byte] - (double)even[mirror] + (double)odd[mirror];
            both += weight * (double)(even[byte] + odd[byte] + even[mirror] + odd[mirror]);
        }
        double bump = fabs(excess[1] - (excess[0] + excess[2]) / 2);
        if (bump > 0.014 * (double)features->bytes && bump > 4 * sqrt(both))
            return true;
    }
    return false;
}

/* Where each block of 32 is scaled to its own largest value, that many are at the limit. They
 * stand out from their neighbours, which the same bytes around a zero point of 128 do not. */
static bool has_block_maxima(const struct features *features)
{
    uint64_t limits = features->total.counts[0x7f] + features->total.counts[0x81];

    return 40 * limits > features->bytes && 16 * limits < features->bytes &&
           limits > 2 * (features->total.counts[0x7c] + features->total.counts[0x84]);
}

/* Two 4-bit values in a byte make the low four bits a bell too. Those of an 8-bit value are
 * uniform. */
static bool has_nibbles(const struct features *features)
{
    uint64_t low[16] = {0};

    for (size_t byte = 1; byte < 256; byte++)
        low[byte % 16] += features->total.counts[byte];
    return features->entropy > 6.5 && entropy_of(low, 16) < 3.95;
}

/* Quantized weights make the same bell in every lane. Only a smooth bell with tails, which digits
 * have not, outweighs being printable. */
bool is_i8(const struct features *features)
{
    const struct histogram *total = &features->total;
    size_t symbols = 0;

    for (size_t byte = 0; byte < 256; byte++)
        symbols += total->counts[byte] > 0;
    if (features->printable)
        return features->bytes >= 4096 && features->entropy > 1 &&
               (double)symbols > 1.5 * exp2(features->entropy) && roughness(total) < 0.02 &&
               is_bell(total) && 20 * count_between(total, 0x80, 0xff) < features->bytes &&
               all_lanes_alike(features);
    return features->bytes >= 512 && features->entropy > 0.5 && is_bell(total) &&
           all_lanes_alike(features) && has_tails(total, features->bytes) &&
           !has_nibbles(features) && !has_block_maxima(features) && !has_block_scales(features);
}

/* Both halves of a byte make the same bell, around 0 or around a zero point of 8, and neither tells
 * much of the other. */
bool is_i4(const struct histogram *total)
{
    uint64_t low[16] = {0}, high[16] = {0}, counts[256] = {0}, near_0 = 0, near_8 = 0;

    for (size_t byte = 1; byte < 256; byte++) {
        low[byte % 16] += counts[byte] = total->counts[byte];
        high[byte / 16] += counts[byte];
    }
    for (size_t i = 1; i <= 2; i++) {
        near_0 += MIN(low[i], low[16 - i]);
        near_8 += MIN(low[8 - i], low[8 + i]);
    }
    return distance(low, high, 16) < 0.1 && MAX(near_0, near_8) > 2 * MIN(near_0, near_8) &&
           entropy_of(counts, 256) > MAX(2 * entropy_of(low, 16) - 0.3, 5);
}
