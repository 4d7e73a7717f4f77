#include "stats/classes.h"

#include <math.h>

#include "base/error.h"

enum { LANES = 4, FOLDED = 128, FEWEST_BYTES = 64 };

/* The high byte of a bf16 or an f32, less its sign, goes up by one for every two binades, and 0x3f
 * holds 1. That of an f16 goes up by four a binade, and 0x3c holds 1. */
enum {
    WIDE_FROM = 0x24,
    WIDE_TO = 0x4c,
    WIDE_BAND = 12, /* 24 binades, from 2^-55 to 2^25 */
    USUAL_FROM = 0x36,
    HALF_FROM = 0x00,
    HALF_TO = 0x7c,
    HALF_BAND = 48, /* 12 binades, short of infinity */
};

const struct content_class content_classes[] = {
    {"zero", 0}, {"descriptor", 0}, {"text", 0},   {"f16", 2},   {"bf16", 2},
    {"f32", 4},  {"i8", 1},         {"random", 0}, {"other", 0},
};

/* A lane with the sign folded away. Zeros are left out, so that pruned weights look like any. */
struct folded {
    uint64_t counts[FOLDED], total;
    uint64_t set;  /* bytes other than 0; unlike `total`, it includes 0x80 */
    double spread; /* its entropy */
};

void classes_count(struct float_tally *tally, struct span bytes)
{
    float_tally_count(tally, float_type_named("f32"), false, bytes);
}

static void fold(struct folded *folded, const struct histogram *lane)
{
    folded->counts[0] = folded->total = 0;
    for (size_t i = 1; i < FOLDED; i++)
        folded->total += folded->counts[i] = lane->counts[i] + lane->counts[FOLDED + i];
    folded->set = folded->total + lane->counts[FOLDED];
    folded->spread = folded->total ? entropy_of(folded->counts, FOLDED) : 0;
}

/* The largest share that `band` neighbouring values hold between `from` and `to`. */
static double share_in_band(const struct folded *lane, size_t from, size_t to, size_t band)
{
    uint64_t inside = 0, most = 0;

    for (size_t i = from; i < to; i++) {
        inside += lane->counts[i] - (i >= from + band ? lane->counts[i - band] : 0);
        most = MAX(most, inside);
    }
    return (double)most / (double)MAX(lane->total, 1);
}

/* Half the summed difference of two distributions: 0 if they are the same, 1 if disjoint. */
static double distance(const struct folded *a, const struct folded *b)
{
    double sum = 0, per_a = 1 / (double)MAX(a->total, 1), per_b = 1 / (double)MAX(b->total, 1);

    for (size_t i = 1; i < FOLDED; i++)
        sum += fabs((double)a->counts[i] * per_a - (double)b->counts[i] * per_b);
    return sum / 2;
}

/* Whether the lane is set wherever the one below it is, and is calmer and unlike it, as a float's
 * exponent is beside its mantissa. */
static bool stands_out(const struct folded *lane, const struct folded *below)
{
    return 3 * lane->total > 2 * below->total && 4 * below->set > lane->total &&
           distance(lane, below) > 0.3 && lane->spread <= below->spread;
}

static bool holds_wide_exponents(const struct folded *lane, const struct folded *below)
{
    return share_in_band(lane, WIDE_FROM, WIDE_TO, WIDE_BAND) > 0.85 && lane->spread < 3.3 &&
           stands_out(lane, below);
}

static bool holds_half_exponents(const struct folded *lane, const struct folded *below,
                                 const struct folded *opposite)
{
    return share_in_band(lane, HALF_FROM, HALF_TO, HALF_BAND) > 0.75 &&
           share_in_band(opposite, HALF_FROM, HALF_TO, HALF_BAND) > 0.75 && lane->spread > 1.5 &&
           below->spread > 3.5 && stands_out(lane, below);
}

/* The largest weights of a pruned f16 tensor fit the band of a bf16, but spread over more of it,
 * and lie where a bf16 would be under 2^-19. */
static bool suits_bf16(const struct folded *lane)
{
    return lane->spread < 2 || share_in_band(lane, USUAL_FROM, WIDE_TO, WIDE_BAND) > 0.8;
}

/* An f32 has its exponent in one lane of the four, and the 16-bit types in two that are alike. */
static bool find_floats(const struct folded *lanes, struct verdict *verdict)
{
    double calmest = INFINITY;

    for (size_t phase = 0; phase < LANES; phase++) {
        const struct folded *high = &lanes[(phase + 3) % LANES],
                            *below = &lanes[(phase + 2) % LANES];
        const struct folded *opposite = &lanes[(phase + 1) % LANES];
        bool paired = 4 * opposite->total > high->total && distance(high, opposite) < 0.5;

        if (high->spread >= calmest)
            continue;
        if (holds_wide_exponents(high, below) && (!paired || suits_bf16(high)))
            *verdict = paired ? (struct verdict){CONTENT_BF16, phase % 2}
                              : (struct verdict){CONTENT_F32, phase};
        else if (paired && holds_half_exponents(high, below, opposite))
            *verdict = (struct verdict){CONTENT_F16, phase % 2};
        else
            continue;
        calmest = high->spread;
    }
    return calmest < INFINITY;
}

/* Where one f32 tensor ends and the next starts at another phase, two lanes share the exponents.
 * The lanes' shares of the band still add up to one lane's worth, and a tenth for each other. */
static bool find_mixed_floats(const struct folded *lanes, struct verdict *verdict)
{
    double shares[LANES], sum = 0;
    size_t high = 0;

    for (size_t lane = 0; lane < LANES; lane++) {
        sum += shares[lane] = share_in_band(&lanes[lane], USUAL_FROM, WIDE_TO, WIDE_BAND);
        high = shares[lane] > shares[high] ? lane : high;
    }
    if (shares[high] < 0.45 || sum < 1.1 || sum > 1.6)
        return false;
    *verdict = (struct verdict){CONTENT_F32, (high + 1) % LANES};
    return true;
}

/* Small integers in wider slots leave some lanes much emptier than others. */
static bool is_descriptor(const struct float_tally *tally)
{
    uint64_t emptiest = 0, fullest = UINT64_MAX, lane_bytes = tally->bytes / LANES;

    for (size_t lane = 0; lane < LANES; lane++) {
        emptiest = MAX(emptiest, tally->lanes[lane].counts[0]);
        fullest = MIN(fullest, tally->lanes[lane].counts[0]);
    }
    return 2 * emptiest > lane_bytes &&
           2 * (lane_bytes - MIN(emptiest, lane_bytes)) < lane_bytes - MIN(fullest, lane_bytes);
}

static uint64_t count_between(const struct histogram *total, size_t from, size_t to)
{
    uint64_t count = 0;

    while (from <= to)
        count += total->counts[from++];
    return count;
}

/* Bytes over 127 count if they add up as UTF-8's leading and following bytes must. */
static bool is_printable(const struct histogram *total, uint64_t bytes)
{
    uint64_t ascii = count_between(total, ' ', '~') + count_between(total, '\t', '\r');
    uint64_t following = count_between(total, 0x80, 0xbf);
    uint64_t announced = count_between(total, 0xc2, 0xf4) + count_between(total, 0xe0, 0xf4) +
                         count_between(total, 0xf0, 0xf4);
    bool utf8 = following <= announced + 3 && announced <= following + 3;

    return 20 * (ascii + (utf8 ? count_between(total, 0x80, 0xf4) : 0)) >= 19 * bytes;
}

/* How much the histogram jumps from one value to the next, beyond what chance gives: near 0 for a
 * bell, and over 1 for a code. The commonest value is left out, since pruning and clipping make it
 * a spike. A bell must rise and fall once, which is not counted either. */
static double roughness(const struct histogram *total, uint64_t bytes)
{
    size_t peak = 0;
    double jumps = 0, highest = 0;

    for (size_t i = 1; i < 256; i++)
        peak = total->counts[i] > total->counts[peak] ? i : peak;
    for (size_t i = 1; i < 256; i++) {
        double a = (double)total->counts[(peak + i) % 256],
               b = (double)total->counts[(peak + i % 255 + 1) % 256];

        jumps += MAX(fabs(a - b) - 1.5 * sqrt(a + b), 0);
        highest = MAX(highest, a);
    }
    double others = (double)(bytes - total->counts[peak]);
    return others > 0 ? (jumps - 2 * highest) / others : INFINITY;
}

/* Quantized weights make the same bell in every lane. Two samples of n bytes from one distribution
 * lie up to 6.4 / sqrt(n) apart by chance. Only a smooth bell with tails, which digits have not,
 * outweighs being printable.
 */
static bool is_quantized(const struct folded *lanes, const struct histogram *total, uint64_t bytes,
                         bool printable)
{
    double entropy = histogram_entropy(total);
    size_t symbols = 0;

    for (size_t byte = 0; byte < 256; byte++)
        symbols += total->counts[byte] > 0;
    for (size_t lane = 0; lane < LANES; lane++)
        if (distance(&lanes[lane], &lanes[(lane + 1) % LANES]) >
            0.25 + 6.4 / sqrt((double)lanes[lane].total + 1))
            return false;
    return printable ? roughness(total, bytes) < 0.02 && (double)symbols > 1.5 * exp2(entropy) &&
                           entropy > 1 && bytes >= 4096
                     : roughness(total, bytes) < 0.15 && entropy > 0.5 && bytes >= 512;
}

struct verdict classify(const struct float_tally *tally)
{
    struct histogram total = float_tally_total(tally);
    double bytes = (double)tally->bytes, entropy = histogram_entropy(&total);
    struct verdict verdict = {CONTENT_OTHER, 0};
    struct folded lanes[LANES];

    if ((double)total.counts[0] >= 0.97 * bytes)
        return (struct verdict){CONTENT_ZERO, 0};
    bool printable = is_printable(&total, tally->bytes);
    if (tally->bytes < FEWEST_BYTES)
        return (struct verdict){printable ? CONTENT_TEXT : CONTENT_OTHER, 0};
    for (size_t lane = 0; lane < LANES; lane++)
        fold(&lanes[lane], &tally->lanes[lane]);

    /* n random bytes fall short of 8 bits by 255 / (2 n ln 2), or 184 / n. */
    if (entropy > 7.9 - MIN(1.3 * 184 / bytes, 1))
        verdict.content = CONTENT_RANDOM;
    else if (!printable &&
             (find_floats(lanes, &verdict) || (entropy > 7 && find_mixed_floats(lanes, &verdict))))
        return verdict;
    else if (is_descriptor(tally))
        verdict.content = CONTENT_DESCRIPTOR;
    else if (is_quantized(lanes, &total, tally->bytes, printable))
        verdict.content = CONTENT_I8;
    else if (printable)
        verdict.content = CONTENT_TEXT;
    else if ((double)total.counts[0] > 0.4 * bytes)
        verdict.content = CONTENT_DESCRIPTOR;
    return verdict;
}
