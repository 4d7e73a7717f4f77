/* Detects floats. A lane in the right range is not enough, since integers and text can lie
 * there too. It must also show one of two marks that only floats have:
 *
 * - Sign and magnitude: the values with the top bit set are a copy of those without, where two's
 *   complement would give a mirror image.
 * - Binades: at each power of two the step between values doubles, and so does their count. */
#include <math.h>

#include "base/error.h"
#include "stats/detect.h"

/* The high byte of a bf16 or an f32, less its sign, goes up by one for every two binades, and 0x3f
 * holds 1. That of an f16 goes up by four per binade, and 0x3c holds 1. */
enum {
    WIDE_FROM = 0x24,
    WIDE_TO = 0x4c,
    WIDE_BAND = 12, /* 24 binades, from 2^-55 to 2^25 */
    USUAL_FROM = 0x36,
    USUAL_TO = 0x44,
    HALF_FROM = 0x00,
    HALF_TO = 0x7c,
    HALF_BAND = 48, /* 12 binades, short of infinity */
};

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

static bool has_sign_bit(const struct folded *high)
{
    uint64_t negative = count_between(high->lane, FOLDED + 1, 255),
             fewer = MIN(negative, high->total - negative);

    return 16 * fewer > high->total &&
           distance(high->lane->counts + 1, high->lane->counts + FOLDED + 1, FOLDED - 1) <
               MIN(0.3 + 2 / sqrt((double)fewer), 0.6);
}

/* Whether the count doubles at every fourth value, as in the high byte of an f16, beyond the trend
 * on both sides. */
static bool has_binades(const uint64_t counts[FOLDED])
{
    double sum = 0, weights = 0, edges = 0;

    for (size_t edge = 8; edge + 1 < FOLDED; edge += 4) {
        const uint64_t *at = counts + edge;
        double weight = (double)MIN(MIN(at[-2], at[-1]), MIN(at[0], at[1]));

        if (weight < 4)
            continue;
        double trend = sqrt((double)at[-1] / (double)at[-2] * (double)at[1] / (double)at[0]);
        double jump = (double)at[0] / (double)at[-1] / trend;
        sum += jump > 1.35 && jump < 3.2 ? weight : 0;
        edges += jump > 1.35 && jump < 3.2;
        weights += weight;
    }
    return edges >= 3 && weights >= 60 && sum > 0.8 * weights;
}

/* By Benford's law, the mantissa m is as common as 1 / (1 + m). `steps` make a binade. The first
 * is left out, since rounding gives it less. */
static bool has_falling_mantissas(const struct folded *all, size_t steps, double tolerance)
{
    size_t counted = 8 - 8 / steps;
    double counts[8] = {0}, sum = 0, error = 0;

    for (size_t i = steps; i < FOLDED; i++)
        counts[i % 8] += i % steps ? (double)(all->counts[i] * (steps + i % steps)) : 0;
    for (size_t i = 0; i < 8; i++)
        sum += counts[i];
    for (size_t i = 0; i < 8; i++)
        error += i % steps ? fabs(counts[i] / sum - 1 / (double)counted) : 0;
    return error < tolerance + 2.5 / sqrt((double)all->total);
}

/* With an 8-bit exponent the binades lie in the byte below, as seven bits of mantissa. */
static bool has_mantissa_step(const struct folded *below)
{
    uint64_t start = 0, end = 0;

    for (size_t i = 1; i <= 16; i++) {
        start += below->counts[i];
        end += below->counts[FOLDED - i];
    }
    return end >= 16 && 10 * start > 14 * end && start < 3 * end && roughness(below->lane) < 0.5;
}

/* Whether the lane is set wherever the one below it is, and is unlike it and not much higher in
 * entropy, as a float's exponent is beside its mantissa. An f16 made from a bf16 has few mantissas.
 */
static bool stands_out(const struct folded *lane, const struct folded *below)
{
    return 3 * lane->total > 2 * below->total && 4 * below->set > lane->total &&
           lane->spread <= below->spread + 1.5 &&
           distance(lane->counts, below->counts, FOLDED) > 0.3;
}

static bool holds_wide_exponents(const struct folded *lane, const struct folded *below)
{
    return lane->spread < 3.3 && lane->spread <= below->spread &&
           share_in_band(lane, WIDE_FROM, WIDE_TO, WIDE_BAND) > 0.85 && stands_out(lane, below);
}

static bool holds_half_exponents(const struct folded *lane, const struct folded *below,
                                 const struct folded *opposite)
{
    return lane->spread > 1.5 && below->spread > 3.5 &&
           share_in_band(lane, HALF_FROM, HALF_TO, HALF_BAND) > 0.75 &&
           share_in_band(opposite, HALF_FROM, HALF_TO, HALF_BAND) > 0.75 && stands_out(lane, below);
}

/* The largest weights of a pruned f16 tensor fit the band of a bf16, but spread over more of it,
 * and lie where a bf16 would be under 2^-19. So do f16 of about 4 to 16, where it would be over
 * 2^9. */
static bool suits_bf16(const struct folded *lane)
{
    return lane->spread < 2 || share_in_band(lane, USUAL_FROM, USUAL_TO, WIDE_BAND) > 0.8;
}

/* Positive values within one binade show neither mark. But no other type of four bytes has a top
 * byte near that of 1, and a lowest one that is noise or nothing. */
static bool has_f32_tail(const struct folded *high, const struct folded *lowest)
{
    return share_in_band(high, USUAL_FROM, WIDE_TO, 4) > 0.95 &&
           (!lowest->set || lowest->spread > MIN(log2((double)lowest->total + 1) - 1.2, 6.7));
}

/* An f32 has its exponent in one lane of the four, and the 16-bit types in two that are alike. */
static enum content type_at(const struct folded *lanes, size_t phase)
{
    const struct folded *high = &lanes[(phase + 3) % CLASS_LANES];
    const struct folded *below = &lanes[(phase + 2) % CLASS_LANES];
    const struct folded *opposite = &lanes[(phase + 1) % CLASS_LANES];
    bool paired =
        4 * opposite->total > high->total && distance(high->counts, opposite->counts, FOLDED) < 0.5;

    if (holds_wide_exponents(high, below) && (!paired || suits_bf16(high)) &&
        (has_sign_bit(high) || has_mantissa_step(below) ||
         (!paired && has_f32_tail(high, &lanes[phase]))))
        return paired ? CONTENT_BF16 : CONTENT_F32;
    if (paired && holds_half_exponents(high, below, opposite) &&
        (has_sign_bit(high) || (has_binades(high->counts) && has_falling_mantissas(high, 4, 0.12))))
        return CONTENT_F16;
    return CONTENT_OTHER;
}

static bool find_wide_floats(const struct folded *lanes, struct verdict *verdict)
{
    double least_spread = INFINITY;

    for (size_t phase = 0; phase < CLASS_LANES; phase++) {
        double spread = lanes[(phase + 3) % CLASS_LANES].spread;
        enum content content = spread < least_spread ? type_at(lanes, phase) : CONTENT_OTHER;

        if (content != CONTENT_OTHER) {
            *verdict = (struct verdict){content, .phase = phase % content_classes[content].width};
            least_spread = spread;
        }
    }
    return least_spread < INFINITY;
}

/* Where one f32 tensor ends and the next starts at another phase, two lanes share the exponents.
 * The lanes' shares of the band still add up to one lane's worth, and a tenth for each other. */
static bool find_mixed_floats(const struct folded *lanes, struct verdict *verdict)
{
    double shares[CLASS_LANES], sum = 0;
    size_t high = 0;

    for (size_t lane = 0; lane < CLASS_LANES; lane++) {
        sum += shares[lane] = share_in_band(&lanes[lane], USUAL_FROM, WIDE_TO, WIDE_BAND);
        high = shares[lane] > shares[high] ? lane : high;
    }
    *verdict = (struct verdict){CONTENT_F32, .phase = (high + 1) % CLASS_LANES};
    return shares[high] >= 0.45 && sum >= 1.1 && sum <= 1.6 && has_sign_bit(&lanes[high]) &&
           shares[(high + 2) % CLASS_LANES] < 0.9 * shares[high];
}

/* One byte is all there is, so both marks are needed. A binade of e4m3 has 8 values, and one of
 * e5m2 has 4. Small e4m3 values are subnormal and evenly spaced, and then only the sign shows. */
static bool find_f8(const struct features *features, struct verdict *verdict)
{
    struct folded all = {.lane = &features->total};

    for (size_t i = 1; i < FOLDED; i++)
        all.total += all.counts[i] = features->total.counts[i] + features->total.counts[FOLDED + i];
    if (all.total < 512 || !has_sign_bit(&all) || !has_tails(all.lane, features->bytes) ||
        !all_lanes_alike(features) || is_descriptor(features))
        return false;
    *verdict = (struct verdict){CONTENT_F8, .dtype = "f8_e4m3"};
    if (share_in_band(&all, 0, 8, 8) > 0.1 && share_in_band(&all, 0, 48, 48) > 0.97)
        return roughness(all.lane) < 1.2 && all.counts[3] && all.counts[5];
    if (has_falling_mantissas(&all, 8, 0.05))
        return true;
    verdict->dtype = "f8_e5m2";
    return has_falling_mantissas(&all, 4, 0.05);
}

bool find_floats(const struct features *features, struct verdict *verdict)
{
    return find_wide_floats(features->lanes, verdict) ||
           (features->entropy > 7 && find_mixed_floats(features->lanes, verdict)) ||
           find_f8(features, verdict);
}
