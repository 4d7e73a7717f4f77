/* What a window holds, judged from the histograms of its four byte lanes. winclass(1) explains the
 * rules. */
#ifndef STATS_CLASSES_H
#define STATS_CLASSES_H

#include "stats/floats.h"

enum content {
    CONTENT_ZERO,
    CONTENT_DESCRIPTOR,
    CONTENT_TEXT,
    CONTENT_F16,
    CONTENT_BF16,
    CONTENT_F32,
    CONTENT_F8,
    CONTENT_I8,
    CONTENT_I16,
    CONTENT_RANDOM,
    CONTENT_OTHER,
    CONTENTS
};

extern const struct content_class {
    const char *name;
    size_t width; /* of a value; 0 if the class is not one of numbers */
    bool floats;
} content_classes[CONTENTS];

struct verdict {
    enum content content;
    size_t phase;
    bool e5m2; /* which of the two types of f8 */
};

/* NULL unless the class is one of numbers. */
const char *verdict_dtype(struct verdict verdict);

/* Counts the lanes that classify needs. */
void classes_count(struct float_tally *tally, struct span bytes);
struct verdict classify(const struct float_tally *tally);

#endif
