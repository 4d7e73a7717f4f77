#include "stats/floats.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"

const struct float_type float_types[] = {{"f16", 2, 5},  {"bf16", 2, 8},    {"f32", 4, 8},
                                         {"f64", 8, 11}, {"f8_e4m3", 1, 4}, {"f8_e5m2", 1, 5}};

const struct float_type *float_type_named(const char *name)
{
    for (size_t i = 0; i < LENGTH(float_types); i++)
        if (strcasecmp(float_types[i].name, name) == 0)
            return &float_types[i];
    return NULL;
}

static size_t width_of(const struct float_tally *tally)
{
    return tally->type ? tally->type->width : 1;
}

/* Of a float's three fields, one straddles its top two bytes: the mantissa of an f16, and the
 * exponent of the others. The rest can be read off the lanes. */
struct straddle {
    unsigned shift, mask;
};

static struct straddle straddle_of(const struct float_type *type)
{
    unsigned below = 15 - type->exponent_bits;

    return below > 8 ? (struct straddle){0, (1u << below) - 1}
                     : (struct straddle){below, (1u << type->exponent_bits) - 1};
}

static unsigned straddling_field(struct straddle straddle, unsigned low, unsigned high)
{
    return (high << 8 | low) >> straddle.shift & straddle.mask;
}

/* A key is the straddling field with the rest of one of its bytes: the low one of an f16, and the
 * high one otherwise. So one count for each byte gives both the fields and the lanes. */
enum { PAIR_TABLES = 8, MOST_KEYS = 4096, FEW_PAIRS = 16 << 10 };

struct pair_counts {
    uint32_t counts[PAIR_TABLES * (MOST_KEYS + 8)];
};

/* Table i gets the pairs that start at i, modulo their number. Returns how many pairs it took. */
KERNEL_BODY size_t count_keys(uint32_t *counts, struct span bytes, unsigned shift, unsigned keys)
{
    size_t done = 0;

    for (; done + PAIR_TABLES < bytes.size; done += PAIR_TABLES)
#pragma GCC unroll 8
        for (size_t table = 0; table < PAIR_TABLES; table++)
            counts[table * (keys + 8) +
                   (load_le16(bytes.bytes + done + table) >> shift & (keys - 1))]++;
    return done;
}

/* Returns how many bytes are in the lanes, and are the low byte of a pair that has been counted. */
static size_t count_pairs(struct float_tally *tally, struct straddle straddle, struct span bytes)
{
    unsigned shift = straddle.shift, keys = shift ? 1u << (16 - shift) : straddle.mask + 1;
    size_t width = tally->type->width;
    struct pair_counts pairs;

    memset(pairs.counts, 0, PAIR_TABLES * (keys + 8) * sizeof *pairs.counts);
    size_t done = shift == 0   ? count_keys(pairs.counts, bytes, 0, 1024)
                  : shift == 7 ? count_keys(pairs.counts, bytes, 7, 512)
                               : count_keys(pairs.counts, bytes, 4, MOST_KEYS);
    for (size_t table = 0; table < PAIR_TABLES; table++) {
        uint64_t *fields = tally->straddling[(table + 1) % width],
                 *lane = tally->lanes[(table + (shift > 0)) % width].counts;

        for (unsigned key = 0; key < keys; key++) {
            fields[key & straddle.mask] += pairs.counts[table * (keys + 8) + key];
            lane[shift ? key >> (8 - shift) : key & 255] += pairs.counts[table * (keys + 8) + key];
        }
    }
    if (shift) {
        tally->lanes[0].counts[bytes.bytes[0]]++;
        tally->lanes[0].counts[bytes.bytes[done]]--;
    }
    return done;
}

size_t float_tally_size(bool fields)
{
    struct float_tally *tally;

    return sizeof *tally + (fields ? MOST_LANES * sizeof tally->straddling[0] : 0);
}

void float_tally_count(struct float_tally *tally, const struct float_type *type, bool fields,
                       struct span bytes)
{
    size_t width = type ? type->width : 1, edge = MIN(bytes.size, MOST_LANES);

    tally->type = type;
    tally->fields = fields && width > 1;
    tally->bytes = bytes.size;
    memcpy(tally->head, bytes.bytes, edge);
    memcpy(tally->tail + MOST_LANES - edge, bytes.bytes + bytes.size - edge, edge);
    memset(tally->lanes, 0, width * sizeof tally->lanes[0]);
    if (tally->fields) {
        struct straddle straddle = straddle_of(type);

        memset(tally->straddling, 0, width * sizeof tally->straddling[0]);
        if (bytes.size >= FEW_PAIRS && bytes.size <= UINT32_MAX)
            span_skip(&bytes, count_pairs(tally, straddle, bytes));
        for (size_t i = 1; i < bytes.size; i++)
            tally->straddling[i & (width - 1)]
                             [straddling_field(straddle, bytes.bytes[i - 1], bytes.bytes[i])]++;
    }
    histogram_count(tally->lanes, width, bytes);
}

void float_tally_merge(struct float_tally *tally, const struct float_tally *next)
{
    size_t width = width_of(tally), turn = (size_t)(tally->bytes % width);
    size_t edge = (size_t)MIN(next->bytes, MOST_LANES);

    for (size_t lane = 0; lane < width; lane++)
        histogram_merge(&tally->lanes[(lane + turn) % width], &next->lanes[lane]);
    if (tally->fields) {
        struct straddle straddle = straddle_of(tally->type);

        for (size_t lane = 0; lane < width; lane++)
            for (size_t field = 0; field <= straddle.mask; field++)
                tally->straddling[(lane + turn) % width][field] += next->straddling[lane][field];
        if (tally->bytes && next->bytes)
            tally->straddling[turn][straddling_field(straddle, tally->tail[MOST_LANES - 1],
                                                     next->head[0])]++;
    }
    for (size_t i = 0; i < edge && tally->bytes + i < MOST_LANES; i++)
        tally->head[tally->bytes + i] = next->head[i];
    memmove(tally->tail, tally->tail + edge, MOST_LANES - edge);
    memcpy(tally->tail + MOST_LANES - edge, next->tail + MOST_LANES - edge, edge);
    tally->bytes += next->bytes;
}

struct histogram float_tally_total(const struct float_tally *tally)
{
    struct histogram total = tally->lanes[0];

    for (size_t lane = 1; lane < width_of(tally); lane++)
        histogram_merge(&total, &tally->lanes[lane]);
    return total;
}

/* How many of a lane's bytes differ from its commonest in the bits of `mask`. */
static uint64_t variation(const struct histogram *lane, unsigned mask)
{
    uint64_t counts[256] = {0}, total = 0, most = 0;

    for (unsigned byte = 0; byte < 256; byte++) {
        total += lane->counts[byte];
        counts[byte & mask] += lane->counts[byte];
        most = MAX(most, counts[byte & mask]);
    }
    return total - most;
}

/* Widening leaves low bits constant: 16 from bf16 to f32, 13 from f16 to f32, and 29 from f32 to
 * f64. So a lane is padding if it is zero, or if it lies above a zero lane and is constant in its
 * low five bits, with two lanes left above it. A header among the values spoils exact constancy,
 * so an eighth of the largest variation of any lane still counts as none. */
static void find_padding(const struct float_tally *tally, bool *padding)
{
    size_t width = width_of(tally), remaining = width;
    uint64_t most_varied = 0, values = tally->bytes / width;
    bool zero[MOST_LANES];

    for (size_t lane = 0; lane < width; lane++)
        most_varied = MAX(most_varied, variation(&tally->lanes[lane], 0xff));
    for (size_t lane = 0; lane < width; lane++) {
        zero[lane] = tally->lanes[lane].counts[0] + most_varied / 8 >= values;
        remaining -= zero[lane];
    }
    for (size_t lane = 0; lane < width && remaining >= 2; lane++)
        padding[lane] = zero[lane] || (remaining > 2 && zero[(lane + width - 1) % width] &&
                                       variation(&tally->lanes[lane], 0x1f) <= most_varied / 8);
}

size_t float_tally_phase(const struct float_tally *tally)
{
    const double rounding = 1e-9; /* equal entropies may be summed in different orders */
    size_t width = width_of(tally), best = 0;
    bool padding[MOST_LANES] = {false};
    double least = INFINITY;

    if (width > 2)
        find_padding(tally, padding);
    for (size_t phase = 0; phase < width && phase + width <= tally->bytes; phase++) {
        size_t high = (phase + width - 1) % width;
        double entropy = histogram_entropy(&tally->lanes[high]);

        if (!padding[high] && entropy < least - rounding) {
            least = entropy;
            best = phase;
        }
    }
    return best;
}

/* Takes out the bytes before the first whole value and after the last. */
static void trim(struct float_tally *tally, size_t phase)
{
    size_t width = width_of(tally), extra = (size_t)((tally->bytes - phase) % width);

    for (size_t i = 0; i < phase; i++)
        tally->lanes[i].counts[tally->head[i]]--;
    for (size_t i = 0; i < extra; i++)
        tally->lanes[(phase + i) % width].counts[tally->tail[MOST_LANES - extra + i]]--;
    if (tally->fields && phase >= 2)
        tally->straddling[phase - 1][straddling_field(
            straddle_of(tally->type), tally->head[phase - 2], tally->head[phase - 1])]--;
}

/* The entropy of some of a lane's bits. */
static double entropy_of_bits(const struct histogram *lane, unsigned mask)
{
    struct histogram masked = {{0}};

    for (unsigned byte = 0; byte < 256; byte++)
        masked.counts[byte & mask] += lane->counts[byte];
    return histogram_entropy(&masked);
}

/* A value of one byte has no low lane, and all its fields lie in that byte. */
static struct float_costs byte_costs(const struct float_tally *tally)
{
    unsigned mantissa = 0x7fu >> tally->type->exponent_bits;
    double entropy = histogram_entropy(tally->lanes);

    return (struct float_costs){
        .hi = entropy,
        .lo = NAN,
        .mean = entropy,
        .sign = entropy_of_bits(tally->lanes, 0x80),
        .exponent = entropy_of_bits(tally->lanes, 0x7f & ~mantissa),
        .mantissa = entropy_of_bits(tally->lanes, mantissa),
    };
}

struct float_costs float_tally_costs(struct float_tally *tally, size_t phase)
{
    struct float_costs costs = {NAN, NAN, NAN, NAN, NAN, NAN};
    size_t width = width_of(tally), high = (phase + width - 1) % width;
    double lowest = 0; /* the lanes below the top two, summed */

    if (!tally->type || tally->bytes < phase + width)
        return costs;
    if (width == 1)
        return byte_costs(tally);
    trim(tally, phase);
    const struct histogram *top = &tally->lanes[high];
    const struct histogram *second = &tally->lanes[(high + width - 1) % width];
    for (size_t i = 0; i + 2 < width; i++)
        lowest += histogram_entropy(&tally->lanes[(phase + i) % width]);
    double below_top = lowest + histogram_entropy(second);
    costs.hi = histogram_entropy(top);
    costs.lo = below_top / (double)(width - 1);
    costs.mean = (costs.hi + below_top) / (double)width;
    if (tally->fields) {
        struct straddle straddle = straddle_of(tally->type);
        double straddling = entropy_of(tally->straddling[high], straddle.mask + 1);

        costs.sign = entropy_of_bits(top, 0x80);
        costs.exponent =
            straddle.shift ? straddling : entropy_of_bits(top, 0x7f & ~(straddle.mask >> 8));
        costs.mantissa = straddle.shift
                             ? lowest + entropy_of_bits(second, (1u << straddle.shift) - 1)
                             : straddling;
    }
    return costs;
}
