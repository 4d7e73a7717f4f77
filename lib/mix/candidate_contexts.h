/* The contexts in which a candidate colour is coded: its counts in each set of colour statistics,
 * whether each match predicts it, and how it compares with the neighbours. */
#ifndef MIX_CANDIDATE_CONTEXTS_H
#define MIX_CANDIDATE_CONTEXTS_H

#include "mix/color_stats.h"
#include "mix/match.h"
#include "mix/rows.h"

/* The pixels that are hashed to find colour statistics. */
enum { OF_TILE, OF_TWELVE, OF_FOUR, OF_ROW, OF_COLUMN, OF_WEST, OF_NORTH, STATS_CONTEXTS };

enum { CANDIDATE_CONTEXTS = STATS_CONTEXTS + MATCHES + 3 };

/* Zero-initialize for an untrained model. `tries` counts the rejected candidates, up to 3. */
struct candidate_weights {
    struct weight color_stats[STATS_CONTEXTS][12 /* its count */][12 /* the others' */]
                             [4 /* recency */][2 /* tries */];
    struct weight matches[MATCHES][16 /* mismatch */][3 /* absent, differs, agrees */]
                         [2 /* is the best match */][4 /* equals W, N */][2 /* tries */];
    struct weight agreement[1 << MATCHES][8 /* least mismatch */][4 /* tries */];
    struct weight neighbours[64 /* which it equals */][8 /* which are flat */][4 /* tries */];
    struct weight slope[10 /* distance */][10 /* steepness */][4 /* tries */][8 /* hit rate */];
    uint32_t hit_rate; /* how often some candidate has been right of late, out of 256 */
};

/* What has been looked up for one pixel. */
struct lookups {
    const uint32_t *now; /* in the history of colours */
    const struct rows *rows;
    size_t x;
    struct color_stats *color_stats[STATS_CONTEXTS];
    struct match matches[MATCHES];
    size_t best_match;

    uint32_t rests[STATS_CONTEXTS]; /* the summed counts of the colours not yet tried */
    bool spent[MATCHES];            /* the match has no colour, or that has been tried */
};

/* Call once the statistics and matches are there. `wrong` is the colour of a failed run, or NULL.
 */
void candidate_contexts_start(struct lookups *lookups, const uint32_t *wrong);

/* Selects the weights for a candidate that follows `tries` rejected ones, and excludes it from the
 * lookups. */
void candidate_contexts_select(struct candidate_weights *tables, struct lookups *lookups,
                               uint32_t color, union pixel pixel, size_t tries,
                               struct weight *weights[CANDIDATE_CONTEXTS]);

static inline void candidate_contexts_finish(struct candidate_weights *tables, bool found)
{
    tables->hit_rate += (found ? 31 : 0) - tables->hit_rate / 8;
}

#endif
