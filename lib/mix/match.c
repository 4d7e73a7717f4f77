#include "mix/match.h"

#include "mix/ablation.h"
#include "mix/logistic.h"

/* The neighbourhood is the 16 pixels to the left, and 16 across in each of three rows above. */
enum { SPAN = 16, ROWS_ABOVE = 3, LEFT_OF_CENTRE = 7, MISS = 16 };

static const int32_t weights[ROWS_ABOVE + 1][SPAN] = {
    {1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 8},
    {1, 1, 1, 1, 2, 2, 4, 8, 4, 3, 2, 2, 1, 1, 1, 1},
    {1, 1, 1, 1, 1, 2, 2, 4, 2, 2, 1, 1, 1, 1, 1, 1},
    {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
};

static size_t kept(size_t width, size_t window)
{
    return window + ROWS_ABOVE * width + SPAN;
}

/* The spare quarter keeps the history from sliding at every row. */
size_t match_history_size(uint32_t width, uint32_t window)
{
    return kept(width, window) + window / 4 + width + SPAN;
}

void match_start_row(struct matcher *matcher)
{
    size_t keep = kept((size_t)matcher->width, matcher->window);
    uint32_t *start = matcher->history + keep;

    if (matcher->now && matcher->now > start + matcher->window / 4) {
        memmove(matcher->history, matcher->now - keep, keep * sizeof *start);
        matcher->now = NULL;
    }
    matcher->now = matcher->now ? matcher->now : start;

    /* In a very narrow image, a neighbour above and to the right is yet to come. It reads as 0. */
    memset(matcher->now, 0, SPAN * sizeof *start);
}

/* No span reaches past the pixel to the left, however narrow the image. */
KERNEL_BODY uint32_t compare(const uint32_t *now, ptrdiff_t width, uint32_t distance)
{
    int32_t sum = 0;

#pragma GCC unroll 4
    for (ptrdiff_t row = 0; row <= ROWS_ABOVE; row++) {
        const uint32_t *here = now - MAX(row * width + LEFT_OF_CENTRE, SPAN),
                       *there = here - distance;

#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < SPAN; i++)
            sum += weights[row][i] & -(here[i] != there[i]);
    }
    return (uint32_t)sum;
}

FOR_AVX2 static uint32_t compare_avx2(const uint32_t *now, ptrdiff_t width, uint32_t distance)
{
    return compare(now, width, distance);
}

size_t match_find(struct matcher *matcher, size_t x, uint64_t wide, uint64_t narrow,
                  struct match matches[MATCHES])
{
    uint32_t *by_wide = &matcher->table[wide >> (64 - matcher->table_bits)],
             *by_narrow = &matcher->table[narrow >> (64 - matcher->table_bits)];
    uint32_t latest = *by_wide ? *by_wide : *by_narrow, back = matcher->position - latest;
    uint32_t distances[MATCHES] = {matcher->left, matcher->columns[x + MATCH_LEAD],
                                   USES(MATCH_MODEL) && latest && back <= matcher->window ? back
                                                                                          : 0};
    size_t best = 0;

    *by_wide = *by_narrow = matcher->position;
    for (size_t i = 0; i < MATCHES; i++) {
        uint32_t distance = distances[i];

        if (!distance)
            matches[i] = (struct match){.mismatch = NO_MATCH};
        else if (i && distance == distances[0])
            matches[i] = matches[0];
        else
            matches[i] = (struct match){distance, *(matcher->now - distance),
                                        (machine_has_avx2() ? compare_avx2 : compare)(
                                            matcher->now, matcher->width, distance)};
        best = matches[i].mismatch < matches[best].mismatch ? i : best;
    }
    return best;
}

void match_update(struct matcher *matcher, size_t x, const struct match matches[MATCHES],
                  uint32_t color)
{
    uint32_t least = UINT32_MAX;

    for (size_t i = 0; i < MATCHES; i++) {
        uint32_t mismatch = matches[i].mismatch + (matches[i].color == color ? 0 : MISS);

        if (mismatch < least) {
            least = mismatch;
            matcher->left = matcher->columns[x] = matches[i].distance;
        }
    }
}
