/* The entropy study of one file or member: its windows, their classes, and how far they deflate. */
#ifndef BYTECOST_ENTROPY_H
#define BYTECOST_ENTROPY_H

#include "operand.h"

/* As they were given, for the filters and for the report's own sentences. */
struct entropy_settings {
    bool wanted; /* even if every part has a type */
    char *window, *low, *dtype;
};

struct entropy {
    const struct entropy_settings *settings;
    const char *source;
    uint64_t bytes;

    struct rows *windows; /* of winclass, with any declared type, and with `opaque` */
    struct rows *full;    /* those of the full size */
    double p10, p50, p90, mean;
    uint64_t low, low_from, low_to;

    uint64_t deflated;
    double deflated_error_pct; /* 0 unless it is from a sample */
    bool sampled;
    struct rows *classes; /* of the parts without a type: class bytes share_pct packed ratio_pct */

    struct rows *lanes;
    const char *pairs_among; /* NULL if there are none */
    uint64_t pairs, shared;
    double best_pair_pct;
};

/* Does nothing unless the section is wanted, or one part without a type is a tenth of the operand.
 */
void entropy_measure(struct operand *operand, const struct entropy_settings *settings);

/* deflated.c: fills in `deflated` and `classes`. */
void entropy_deflate(const struct operand *operand, struct entropy *entropy);

/* The share of the source that is windows of this class, among the parts without a type. */
double entropy_class_share(const struct entropy *entropy, const char *class);

#endif
