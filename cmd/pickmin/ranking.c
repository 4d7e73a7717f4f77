#include "ranking.h"

#include <math.h>
#include <stdlib.h>

static int compare_scores(struct number a, struct number b)
{
    if (isnan(a.value) || isnan(b.value))
        return !!isnan(a.value) - !!isnan(b.value);
    return number_compare(a, b);
}

static int best_first(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    int order = compare_scores(a->score, b->score);

    return order ? order : (a->order > b->order) - (a->order < b->order);
}

/* Closes up the places of the candidates whose cells have been freed. */
static void compact(struct ranking *ranking)
{
    struct candidate *candidates = ranking->candidates.data;
    size_t kept = 0;

    for (size_t i = 0; i < ranking->count; i++)
        if (candidates[i].cells)
            candidates[kept++] = candidates[i];
    ranking->count = kept;
    ranking->candidates.size = kept * sizeof *candidates;
}

static void drop(struct candidate *candidate)
{
    free(candidate->cells);
    candidate->cells = NULL;
}

static void prune(struct ranking *ranking, size_t keep)
{
    struct candidate *candidates = ranking->candidates.data;

    if (ranking->count > 1)
        qsort(candidates, ranking->count, sizeof *candidates, best_first);
    if (ranking->count <= keep)
        return;
    struct number worst = candidates[keep - 1].score;
    if (!ranking->cut || compare_scores(worst, ranking->cut_score) != 0)
        ranking->cut_ties = 0;
    ranking->cut = true;
    ranking->cut_score = worst;
    for (size_t i = keep; i < ranking->count; i++) {
        ranking->cut_ties += compare_scores(candidates[i].score, worst) == 0;
        drop(&candidates[i]);
    }
    compact(ranking);
}

bool ranking_add(struct ranking *ranking, size_t keep, const struct strings *cells,
                 struct number score, struct number second)
{
    int order = ranking->cut ? compare_scores(score, ranking->cut_score) : -1;

    if (order >= 0) {
        ranking->cut_ties += order == 0;
        return true;
    }
    struct candidate candidate = {strings_copy(cells), score, second, .order = ranking->seen++};
    if (!candidate.cells || !buffer_append(&ranking->candidates, &candidate, sizeof candidate)) {
        free(candidate.cells);
        return false;
    }
    if (++ranking->count / 2 >= keep)
        prune(ranking, keep);
    return true;
}

/* Where the run of scores equal to that at `start` ends. */
static size_t end_of_equals(const struct ranking *ranking, size_t start)
{
    const struct candidate *candidates = ranking->candidates.data;
    size_t end = start + 1;

    while (end < ranking->count &&
           compare_scores(candidates[end].score, candidates[start].score) == 0)
        end++;
    return end;
}

struct candidate *ranking_settle(struct ranking *ranking, size_t keep)
{
    struct candidate *candidates = ranking->candidates.data;

    prune(ranking, keep);
    for (size_t start = 0, end; start < ranking->count; start = end) {
        bool at_cut =
            ranking->cut && compare_scores(candidates[start].score, ranking->cut_score) == 0;

        end = end_of_equals(ranking, start);
        for (size_t i = start; i < end; i++)
            candidates[i].ties = end - start - 1 + (at_cut ? ranking->cut_ties : 0);
    }
    return candidates;
}

void ranking_keep_pareto(struct ranking *ranking)
{
    struct candidate *candidates = ranking->candidates.data;
    struct number best = {.value = NAN}; /* second figure among the rows with better scores */

    for (size_t start = 0, end; start < ranking->count; start = end) {
        struct number least = best;

        end = end_of_equals(ranking, start);
        for (size_t i = start; i < end; i++)
            if (compare_scores(candidates[i].second, least) < 0)
                least = candidates[i].second;
        for (size_t i = start; i < end; i++)
            if (compare_scores(candidates[i].second, least) > 0 || compare_scores(least, best) == 0)
                drop(&candidates[i]);
        best = least;
    }
    compact(ranking);
}

void ranking_keep_median(struct ranking *ranking)
{
    struct candidate *candidates = ranking->candidates.data;

    for (size_t i = 0; i < ranking->count; i++)
        if (i != (ranking->count - 1) / 2)
            drop(&candidates[i]);
    compact(ranking);
}

void ranking_free(struct ranking *ranking)
{
    struct candidate *candidates = ranking->candidates.data;

    for (size_t i = 0; i < ranking->count; i++)
        drop(&candidates[i]);
    buffer_free(&ranking->candidates);
}
