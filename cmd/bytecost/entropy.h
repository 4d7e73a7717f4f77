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
    struct rows *spread;  /* the row of winent -s */

    uint64_t deflated;
    double deflated_error_pct; /* 0 unless it is from a sample */
    bool sampled;
    struct rows *classes; /* of the parts without a type: those of winclass -s, added up */

    struct rows *lanes;
    const char *pairs_among; /* NULL if there are none */
    uint64_t pairs, shared;
    double best_pair_pct;
};

/* Does nothing unless the section is wanted, or a part without a type is much of the operand. */
void entropy_measure(struct operand *operand, const struct entropy_settings *settings);

/* The share of the source that is windows of this class, among the parts without a type. */
double entropy_class_share(const struct entropy *entropy, const char *class);

/* excerpt.c: the class, bytes, packed, saving and error_pct that winclass -s -e would give for the
 * whole source, once its windows are known. */
const struct rows *excerpt_classes(const struct entropy *entropy);

#endif
