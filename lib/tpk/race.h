/* Plans packed side by side on one picture. */
#ifndef TPK_RACE_H
#define TPK_RACE_H

#include <stdatomic.h>

#include "tpk/plan.h"

enum { MOST_ENTRANTS = 32 };

struct entrant {
    struct plan plan;
    uint64_t size;        /* or mix's score; 0 until it has run; UINT64_MAX if it gave up */
    struct source *spool; /* its payload, in a final */
    struct race *race;
};

/* Zeroed, it has no entrants. */
struct race {
    struct entrant entrants[MOST_ENTRANTS];
    size_t count;
    const struct picture *picture;

    /* A final keeps the payloads, and an entrant gives up once it is larger than a finished one. */
    bool final;
    _Atomic uint64_t least;
};

/* Does nothing if the plan is in the race already. */
void race_enter(struct race *race, const struct plan *plan);

/* Runs those that have not run yet. */
bool race_run(struct race *race);

/* The entrant in that place, from 0. The first of equals is ahead, however the threads ran. */
const struct entrant *race_place(const struct race *race, size_t place);

void race_close(struct race *race);

#endif
