/* Several ways to pack one input, tried side by side and ranked by size. */
#ifndef CODEC_TRIALS_H
#define CODEC_TRIALS_H

#include "base/workers.h"
#include "io/source.h"

enum { MOST_TRIALS = 32 };

struct trial {
    unsigned handicap;     /* in 1024ths, how much smaller it has to be to win */
    uint64_t memory;       /* that packing takes */
    uint64_t score;        /* the size with that; 0 before it runs; UINT64_MAX if abandoned */
    struct source *packed; /* a spool of its output, under `keep` */
};

/* The caller fills in the fields before `items`, and appends its candidates to that. */
struct trials {
    bool (*pack)(void *context, size_t number, struct sink sink);
    void *context;
    struct budget budget;
    bool keep; /* spool the outputs, and abandon a trial once it is larger than a finished one */

    struct trial items[MOST_TRIALS];
    size_t count;
    _Atomic uint64_t least;
};

/* Runs those that have not run yet. */
bool trials_run(struct trials *trials);

/* The number of the trial at a rank, from 0. The first of equals is ahead, however the threads ran.
 */
size_t trials_ranked(const struct trials *trials, size_t rank);

void trials_close(struct trials *trials);

#endif
