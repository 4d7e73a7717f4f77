/* What a window holds, judged from the histograms of its four byte lanes and the places of its
 * zeros. winclass(1) explains the rules. */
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
    CONTENT_PADDED,
    CONTENT_RANDOM,
    CONTENT_OTHER,
    CONTENTS
};

extern const struct content_class {
    const char *name;
    size_t width; /* of a value; 0 if the class has no type of its own */
    bool floats;
} content_classes[CONTENTS];

struct verdict {
    enum content content;
    size_t phase;
    const char *dtype; /* if it is not the name of the class */
    size_t period;     /* of the padding, or 0 */
};

/* NULL and 1 unless the window holds numbers. */
const char *verdict_dtype(struct verdict verdict);
size_t verdict_width(struct verdict verdict);

/* Whether the two are the same, but for their phases. */
bool verdicts_alike(struct verdict a, struct verdict b);

/* Counts the lanes that classify needs. */
void classes_count(struct float_tally *tally, struct span bytes);

/* By the lanes alone, so never CONTENT_PADDED. */
struct verdict classify(const struct float_tally *tally);

/* Counts the bytes into `tally`, and classifies them with a search for padding too. */
struct verdict classify_window(struct float_tally *tally, struct span bytes);

#endif
