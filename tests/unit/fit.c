#include <math.h>

#include "sizefit/fit.h"
#include "unit.h"

enum { MOST_POINTS = 30 };

static void check_against_all_pairs(const struct point *points, size_t count, const struct fit *fit)
{
    double lo = -INFINITY, hi = INFINITY, page = (double)fit->page;
    bool possible = true;

    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++) {
            double rise = points[j].size.value - points[i].size.value,
                   run = points[j].x.value - points[i].x.value;

            possible = possible && (run > 0 || rise < page);
            lo = run > 0 ? fmax(lo, (rise - page) / run) : lo;
            hi = run > 0 ? fmin(hi, (rise + page) / run) : hi;
        }
    if (possible && lo < hi && isfinite(lo))
        CHECK(fabs(fit->slope_lo - lo) < 1e-6 && fabs(fit->slope_hi - hi) < 1e-6);
    else
        CHECK(isnan(fit->slope_lo) && isnan(fit->slope_hi));
}

int main(void)
{
    int bounded = 0;

    for (int round = 0; round < 20000; round++) {
        uint64_t floor = draw(100000), page = 1 + draw(5000), tenths = draw(30000);
        size_t count = 2 + draw(MOST_POINTS - 1);
        bool noisy = round % 4 == 0;
        struct point points[MOST_POINTS];
        struct fit fit;

        for (size_t i = 0; i < count; i++) {
            uint64_t x = draw(200), pages = (10 * floor + tenths * x + 10 * page - 1) / (10 * page);
            struct number size = number_of_size((pages + (noisy && !draw(9))) * page);

            points[i] = (struct point){number_of_size(x), size, size, .order = i};
        }
        CHECK(fit_sort(points, count) == count && fit_points(points, count, &fit));
        if (!fit.page)
            continue;
        CHECK(fit.page % page == 0);
        check_against_all_pairs(points, count, &fit);
        CHECK(noisy || (fit.slope_lo < (double)tenths / 10 && (double)tenths / 10 < fit.slope_hi));
        bounded += !noisy;
    }
    CHECK(bounded > 10000);
    return 0;
}
