/* The search for the smallest plan, for the profiles balanced and maximum. */
#ifndef TILEPACK_SEARCH_H
#define TILEPACK_SEARCH_H

#include "codec/trials.h"
#include "plan.h"
#include "profile.h"

/* Plans that are tried side by side on one picture. */
struct pass {
    const struct picture *picture;
    struct trials trials;
    struct plan plans[MOST_TRIALS]; /* one for each trial */
};

/* Starts zeroed, but for `options`. */
struct search {
    const struct tpk_options *options;
    struct picture whole, sample;
    uint8_t grid;
    bool has_palette;
    struct pass layout_pass, sample_pass, final_pass;

    /* The smallest plan, and its payload. */
    const struct plan *winner;
    struct source *packed;
};

/* Needs search_end, whether it succeeds or not. */
bool search_run(struct search *search, struct image *image);
void search_end(struct search *search);

#endif
