/* Runs a measure over every input or window, on all threads, and reports in order.
 *
 * A measure sums up bytes in a tally. If tallies can be merged, it has `count` and `merge`, and the
 * threads share even a single long row. If not, it has `stream`, and a row is one thread's work.
 * A measure that needs all bytes in order has no tally, and the threads only read ahead for it. */
#ifndef CLI_MEASURE_H
#define CLI_MEASURE_H

#include "cli/extent.h"

struct measure {
    size_t tally_size;

    /* `count` and `stream` fill a tally from scratch, on any thread. */
    bool (*count)(const struct input *input, struct span bytes, void *tally);
    bool (*stream)(struct reader *reader, void *tally);
    /* Adds the tally of the bytes that directly follow. */
    void (*merge)(void *tally, const void *next);

    struct sink in_order; /* gets a row's bytes before its report */

    /* Gets each row's tally, in order and one at a time. An empty input has no windows. */
    bool (*report)(const struct extent *extent, void *tally);
    /* Optional. Ends each input; `whole` is NULL if the input failed. */
    bool (*conclude)(const struct extent *whole);
};

/* Writes the header and the rows, and returns the exit status. */
int measure_run(const struct measure *measure);

#endif
