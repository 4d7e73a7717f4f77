#include "pick/ranking.h"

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
    const struct contender *a = first, *b = second;
    int order = compare_scores(a->score, b->score);

    return order ? order : (a->order > b->order) - (a->order < b->order);
}

/* Closes up the places of the contenders whose cells have been freed. */
static void compact(struct ranking *ranking)
{
    struct contender *contenders = ranking->contenders.data;
    size_t kept = 0;

    for (size_t i = 0; i < ranking->count; i++)
        if (contenders[i].cells)
            contenders[kept++] = contenders[i];
    ranking->count = kept;
    ranking->contenders.size = kept * sizeof *contenders;
}

static void drop(struct contender *contender)
{
    free(contender->cells);
    contender->cells = NULL;
}

static void prune(struct ranking *ranking, size_t keep)
{
    struct contender *contenders = ranking->contenders.data;

    if (ranking->count > 1)
        qsort(contenders, ranking->count, sizeof *contenders, best_first);
    if (ranking->count <= keep)
        return;
    struct number worst = contenders[keep - 1].score;
    if (!ranking->cut || compare_scores(worst, ranking->cut_score) != 0)
        ranking->cut_ties = 0;
    ranking->cut = true;
    ranking->cut_score = worst;
    for (size_t i = keep; i < ranking->count; i++) {
        ranking->cut_ties += compare_scores(contenders[i].score, worst) == 0;
        drop(&contenders[i]);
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
    struct contender contender = {strings_copy(cells), score, second, .order = ranking->seen++};
    if (!contender.cells || !buffer_append(&ranking->contenders, &contender, sizeof contender)) {
        free(contender.cells);
        return false;
    }
    if (++ranking->count / 2 >= keep)
        prune(ranking, keep);
    return true;
}

/* Where the run of scores equal to that at `start` ends. */
static size_t end_of_equals(const struct ranking *ranking, size_t start)
{
    const struct contender *contenders = ranking->contenders.data;
    size_t end = start + 1;

    while (end < ranking->count &&
           compare_scores(contenders[end].score, contenders[start].score) == 0)
        end++;
    return end;
}

struct contender *ranking_settle(struct ranking *ranking, size_t keep)
{
    struct contender *contenders = ranking->contenders.data;

    prune(ranking, keep);
    for (size_t start = 0, end; start < ranking->count; start = end) {
        bool at_cut =
            ranking->cut && compare_scores(contenders[start].score, ranking->cut_score) == 0;

        end = end_of_equals(ranking, start);
        for (size_t i = start; i < end; i++)
            contenders[i].ties = end - start - 1 + (at_cut ? ranking->cut_ties : 0);
    }
    return contenders;
}

void ranking_keep_pareto(struct ranking *ranking)
{
    struct contender *contenders = ranking->contenders.data;
    struct number best = {.value = NAN}; /* second figure among the rows with better scores */

    for (size_t start = 0, end; start < ranking->count; start = end) {
        struct number least = best;

        end = end_of_equals(ranking, start);
        for (size_t i = start; i < end; i++)
            if (compare_scores(contenders[i].second, least) < 0)
                least = contenders[i].second;
        for (size_t i = start; i < end; i++)
            if (compare_scores(contenders[i].second, least) > 0 || compare_scores(least, best) == 0)
                drop(&contenders[i]);
        best = least;
    }
    compact(ranking);
}

void ranking_keep_median(struct ranking *ranking)
{
    struct contender *contenders = ranking->contenders.data;

    for (size_t i = 0; i < ranking->count; i++)
        if (i != (ranking->count - 1) / 2)
            drop(&contenders[i]);
    compact(ranking);
}

void ranking_free(struct ranking *ranking)
{
    struct contender *contenders = ranking->contenders.data;

    for (size_t i = 0; i < ranking->count; i++)
        drop(&contenders[i]);
    buffer_free(&ranking->contenders);
}
