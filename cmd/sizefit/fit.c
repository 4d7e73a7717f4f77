#include "fit.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

/* The overheads at one value of x, both counted from the first point's so that large sizes stay
 * exact. */
struct level {
    long double x, least, most, sum, count;
};

/* A slope as a fraction, since bounds that are equal must compare so. The run is positive. */
struct slope {
    long double rise, run;
};

static bool is_complete(const struct point *point)
{
    return !isnan(point->x.value) && !isnan(point->size.value);
}

static int by_x(const void *first, const void *second)
{
    const struct point *a = first, *b = second;
    int order = is_complete(b) - is_complete(a);

    if (!order && is_complete(a))
        order = number_compare(a->x, b->x) ? number_compare(a->x, b->x)
                                           : number_compare(a->size, b->size);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

size_t fit_sort(struct point *points, size_t count)
{
    qsort(points, count, sizeof *points, by_x);
    while (count && !is_complete(&points[count - 1]))
        count--;
    return count;
}

static long double difference(struct number a, struct number b)
{
    struct number change = number_subtract(a, b);

    return change.whole ? copysignl((long double)change.magnitude, change.value) : change.value;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    for (uint64_t rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

static void fit_sizes(const struct point *points, size_t count, struct fit *fit)
{
    struct number largest = fit->floor = points[0].size;
    bool whole = true;

    for (size_t i = 1; i < count; i++) {
        struct number change = number_subtract(points[i].size, points[i - 1].size);

        fit->steps += change.value != 0;
        fit->page = common_divisor(fit->page, change.magnitude);
        whole = whole && change.whole;
        fit->floor = number_compare(points[i].size, fit->floor) < 0 ? points[i].size : fit->floor;
        largest = number_compare(points[i].size, largest) > 0 ? points[i].size : largest;
    }
    fit->page = whole ? fit->page : 0;
    if (fit->floor.value > 0)
        fit->spread = largest.value / fit->floor.value;
}

static size_t find_levels(const struct point *points, size_t count, struct level *levels)
{
    const struct point *first = NULL;
    size_t found = 0;

    for (const struct point *point = points; point < points + count; point++) {
        if (isnan(point->overhead.value))
            continue;
        first = first ? first : point;
        long double x = difference(point->x, first->x),
                    y = difference(point->overhead, first->overhead);
        if (!found || levels[found - 1].x != x)
            levels[found++] = (struct level){x, y, y, .count = 0};
        struct level *level = &levels[found - 1];
        *level = (struct level){x, fminl(level->least, y), fmaxl(level->most, y), level->sum + y,
                                level->count + 1};
    }
    return found;
}

static int compare_slopes(struct slope a, struct slope b)
{
    return (a.rise * b.run > b.rise * a.run) - (a.rise * b.run < b.rise * a.run);
}

/* From the mean at one level to the mean at another. */
static struct slope slope_between(const struct level *a, const struct level *b)
{
    return (struct slope){b->sum * a->count - a->sum * b->count,
                          (b->x - a->x) * a->count * b->count};
}

/* A line within a page under both of two points is steeper than (rise - page) / run. This finds
 * the largest such bound; with `sign` -1 it does so upside down, for the bound from above.
 *
 * One pass finds the pair that a trial slope offends most, and that pair's bound is the next
 * trial. This is Dinkelbach's method, and takes a few passes where all pairs would be quadratic. */
static struct slope steepest_bound(const struct level *levels, size_t count, long double page,
                                   int sign)
{
    struct slope bound = {0, 1};

    for (bool first = true;; first = false) {
        long double worst = -INFINITY, trial = bound.rise / bound.run, base_y = 0, base_x = 0;
        struct slope next = bound;

        for (size_t i = 0; i < count; i++) {
            long double high = sign > 0 ? levels[i].most : -levels[i].least;
            long double low = sign > 0 ? levels[i].least : -levels[i].most;
            struct slope pair = {high - base_y - page, levels[i].x - base_x};

            if (i && pair.rise - trial * pair.run > worst) {
                worst = pair.rise - trial * pair.run;
                next = pair;
            }
            if (!i || low - base_y < trial * pair.run) {
                base_y = low;
                base_x = levels[i].x;
            }
        }
        if (!first && compare_slopes(next, bound) <= 0)
            return (struct slope){sign * bound.rise, bound.run};
        bound = next;
    }
}

static void fit_line(const struct level *levels, size_t count, struct fit *fit)
{
    for (size_t i = 0; i < count; i++)
        if (levels[i].most - levels[i].least >= (long double)fit->page)
            return;
    struct slope lo = steepest_bound(levels, count, fit->page, 1),
                 hi = steepest_bound(levels, count, fit->page, -1);
    if (compare_slopes(lo, hi) < 0) {
        fit->slope_lo = (double)(lo.rise / lo.run);
        fit->slope_hi = (double)(hi.rise / hi.run);
    }
}

static const char *trend_of(const struct level *levels, size_t count, bool linear)
{
    bool varies = false, rises = false, falls = false, steepens = false, flattens = false;

    for (size_t i = 0; i < count; i++) {
        varies |= levels[i].least != 0 || levels[i].most != 0;
        if (i == 0)
            continue;
        struct slope slope = slope_between(&levels[i - 1], &levels[i]);
        int bend =
            i == 1 ? 0 : compare_slopes(slope, slope_between(&levels[i - 2], &levels[i - 1]));
        rises |= slope.rise > 0;
        falls |= slope.rise < 0;
        steepens |= bend > 0;
        flattens |= bend < 0;
    }
    if (!varies)
        return "flat";
    if (falls && !rises)
        return "falling";
    if (linear)
        return "linear";
    return steepens == flattens ? "irregular" : flattens ? "saturating" : "accelerating";
}

bool fit_points(const struct point *points, size_t count, struct fit *fit)
{
    struct level *levels = allocate(count, sizeof *levels);

    *fit = (struct fit){count, .floor.value = NAN, .slope = NAN, NAN, NAN, NAN};
    if (!levels)
        return false;
    if (count)
        fit_sizes(points, count, fit);
    count = find_levels(points, count, levels);
    if (count >= 2) {
        struct slope slope = slope_between(&levels[0], &levels[count - 1]);

        fit->slope = (double)(slope.rise / slope.run);
        fit_line(levels, count, fit);
    }
    if (count >= 3)
        fit->trend = trend_of(levels, count, !isnan(fit->slope_lo));
    free(levels);
    return true;
}
