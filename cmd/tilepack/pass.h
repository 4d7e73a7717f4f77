/* One pass of the search: plans tried side by side on one picture. */
#ifndef TILEPACK_PASS_H
#define TILEPACK_PASS_H

#include "codec/trials.h"
#include "plan.h"

struct pass {
    const struct picture *picture;
    struct trials trials;
    struct plan plans[MOST_TRIALS]; /* one for each trial */
};

/* With `keep`, each trial keeps its payload. */
void pass_start(struct pass *pass, const struct picture *picture, struct budget budget, bool keep);

/* Does nothing if the pass has the plan already. */
void pass_add(struct pass *pass, const struct plan *plan);

static inline const struct plan *pass_ranked(const struct pass *pass, size_t rank)
{
    return &pass->plans[trials_ranked(&pass->trials, rank)];
}

#endif
