/* The rows. Chunks take no notice of windows, so a row waits here until the last chunk that
 * overlaps it has been looked up. */
#ifndef DUPCOST_RESULTS_H
#define DUPCOST_RESULTS_H

#include "cli/extent.h"
#include "stats/digest.h"

struct result {
    struct extent extent;
    XXH128_canonical_t hash;
    char *copy_of;          /* or NULL; results_add takes it over */
    const char *transposed; /* NULL if there is no such column */
    uint64_t judged, duplicate;
};

/* Adds the row of the bytes since the last one. */
bool results_add(struct result result);

/* Says whether the next `bytes` of the input came earlier, and writes the rows that they end. */
void results_judge(uint64_t bytes, bool duplicate);

/* Ends an input whose bytes are all judged. Those without a row are forgotten. */
void results_end(void);

#endif
