/* The inputs, or their windows, a batch at a time and each where it can be read again and again. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "cli/extent.h"

enum { BATCH_SIZE = 128 };

struct batch_entry {
    struct extent extent;
    struct stored stored;
};

/* Starts zeroed. */
struct batch {
    struct batch_entry entries[BATCH_SIZE];
    size_t count;

    struct input *input; /* being cut into extents */
    struct cutter cutter;
    struct input *ended[BATCH_SIZE]; /* to be freed with this batch */
    size_t ended_count;
    struct source *spool;
    bool exhausted;
};

/* Releases the last batch, and gets the next; it may be empty. Complains of what fails. Call it
 * until it returns false. */
bool batch_next(struct batch *batch);

#endif
