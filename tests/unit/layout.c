/* Spans, density and the count of used values, against visiting every index. */
#include "parts/layout.h"

#include "unit.h"

enum { ROOM = 1024, TRIALS = 5000 };

/* Adds 1 for each use of a value, and returns the span. */
static uint64_t visit_all(const struct layout *layout, uint64_t first, unsigned *uses)
{
    uint64_t span = 0;

    for (uint64_t value = 0; value < dimensions_bytes(&layout->shape, 8); value++) {
        uint64_t at = 0, rest = value;

        for (size_t i = 0; i < layout->shape.rank; rest /= layout->shape.sizes[i++])
            at += rest % layout->shape.sizes[i] * layout->strides.sizes[i];
        uses[first + at]++;
        span = MAX(span, at + 1);
    }
    return span;
}

static uint64_t count_used(const unsigned *uses)
{
    uint64_t count = 0;

    for (size_t i = 0; i < ROOM; i++)
        count += uses[i] > 0;
    return count;
}

static void check_views(size_t views)
{
    uint64_t steps = UINT64_MAX;
    struct usage usage = {.span = ROOM, .steps = &steps};
    unsigned uses[ROOM] = {0};

    for (size_t view = 0; view < views; view++) {
        struct layout layout = {0};
        uint64_t first = draw(100);

        layout.shape.rank = layout.strides.rank = draw(4);
        for (size_t i = 0; i < layout.shape.rank; i++) {
            layout.shape.sizes[i] = 1 + draw(5);
            layout.strides.sizes[i] = draw(draw(2) ? 6 : 70);
        }
        uint64_t span = visit_all(&layout, first, uses);
        CHECK(layout_span(&layout) == span);
        CHECK(view || layout_is_dense(&layout) ==
                          (count_used(uses) == span && dimensions_bytes(&layout.shape, 8) == span));
        CHECK(usage_add(&usage, &layout, first, views == 1));
    }
    CHECK(usage_finish(&usage) == count_used(uses));
}

int main(void)
{
    for (size_t trial = 0; trial < TRIALS; trial++)
        check_views(1 + trial % 3);
    return 0;
}
