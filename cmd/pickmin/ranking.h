/* The rows of one group, best first. A lower score is better, and the first of equals. */
#ifndef PICKMIN_RANKING_H
#define PICKMIN_RANKING_H

#include "base/buffer.h"
#include "base/number.h"

struct candidate {
    char **cells;
    struct number score;  /* missing: listed last, and never a winner */
    struct number second; /* for the Pareto set */
    uint64_t order, ties;
};

/* Starts zeroed. */
struct ranking {
    struct buffer candidates;
    size_t count;
    uint64_t seen;
    /* Once rows have been dropped: the worst score kept, and how many of them had it too. */
    bool cut;
    struct number cut_score;
    uint64_t cut_ties;
};

/* Holds no more than twice `keep` rows. */
bool ranking_add(struct ranking *ranking, size_t keep, const struct strings *cells,
                 struct number score, struct number second);

/* Sorts, keeps the best `keep`, counts the ties, and returns the `count` candidates. */
struct candidate *ranking_settle(struct ranking *ranking, size_t keep);

/* Of a settled ranking, keeps the rows that no other matches on both figures and beats on one. */
void ranking_keep_pareto(struct ranking *ranking);

/* Keeps the middle row, or the better of the two. */
void ranking_keep_median(struct ranking *ranking);

void ranking_free(struct ranking *ranking);

#endif
