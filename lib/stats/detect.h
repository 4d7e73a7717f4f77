/* The tests by which classes.c tells what a window holds. */
#ifndef STATS_DETECT_H
#define STATS_DETECT_H

#include "stats/classes.h"

enum { CLASS_LANES = 4, FOLDED = 128 };

/* A lane with its top bit, a float's sign, folded away. Zeros are left out, so that pruned weights
 * look like any. */
struct folded {
    uint64_t counts[FOLDED], total;
    uint64_t set;  /* bytes other than 0; unlike `total`, it includes 0x80 */
    double spread; /* its entropy */
    const struct histogram *lane;
};

struct features {
    uint64_t bytes;
    double entropy;
    struct histogram total;
    struct histogram parity[2]; /* the bytes at even places, and at odd ones */
    struct folded lanes[CLASS_LANES];
    bool printable; /* as ASCII or UTF-8 */
};

static inline uint64_t count_between(const struct histogram *histogram, size_t from, size_t to)
{
    uint64_t count = 0;

    while (from <= to)
        count += histogram->counts[from++];
    return count;
}

/* The total variation distance: 0 if the distributions are the same, 1 if they are disjoint. */
double distance(const uint64_t *a, const uint64_t *b, size_t symbols);

/* Whether two lanes may be samples of one distribution. */
bool lanes_alike(const struct folded *a, const struct folded *b);
bool all_lanes_alike(const struct features *features);

/* How much a histogram jumps from one value to the next, beyond what chance gives: near 0 for a
 * bell curve, and over 1 for text or machine code. */
double roughness(const struct histogram *histogram);

/* Smooth, and with no level stretch that ends at once, as the letters of an alphabet do. */
bool is_bell(const struct histogram *histogram);

/* Whether the emptiest sixteen values in a row are far below the average. */
bool has_tails(const struct histogram *histogram, uint64_t count);

/* detect_text.c */
bool is_printable(const struct histogram *total, uint64_t bytes);
bool is_utf16(const struct features *features);

/* detect_floats.c */
bool find_floats(const struct features *features, struct verdict *verdict);

/* detect_integers.c */
bool find_i16(const struct features *features, struct verdict *verdict);
bool is_descriptor(const struct features *features);
bool is_i8(const struct features *features);
bool is_i4(const struct histogram *total);

/* detect_padded.c. It replaces the verdict of the lanes, if the numbers are padded. */
void find_padded(const struct float_tally *tally, struct span bytes, struct verdict *verdict);

#endif
