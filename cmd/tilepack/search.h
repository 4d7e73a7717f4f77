/* The search for the smallest plan, for the profiles balanced and maximum. */
#ifndef TILEPACK_SEARCH_H
#define TILEPACK_SEARCH_H

#include "pass.h"
#include "profile.h"

/* Starts zeroed, but for `options`. */
struct search {
    const struct tpk_options *options;
    struct picture whole, sample;
    uint8_t grid;
    bool has_palette;
    struct pass layout_pass, sample_pass, final_pass;
};

/* The winner ranks first in `final_pass`. Needs search_end, whether it succeeds or not. */
bool search_run(struct search *search, struct image *image);
void search_end(struct search *search);

#endif
