#include "parts/layout.h"

#include <ctype.h>
#include <stdlib.h>

enum { BITMAP_LIMIT = 1 << 28 }; /* in bits, so 32 MiB */

static void parse_dimensions(struct dimensions *dimensions, const char *text)
{
    dimensions->rank = 0;
    for (char *end; isdigit((unsigned char)*text) && dimensions->rank < RANK_LIMIT;
         text = end + (*end == 'x'))
        dimensions->sizes[dimensions->rank++] = strtoull(text, &end, 10);
}

void layout_parse(struct layout *layout, const char *shape, const char *strides)
{
    parse_dimensions(&layout->shape, shape);
    layout_pack(layout, NULL);
    if (strides)
        parse_dimensions(&layout->strides, strides);
}

void layout_pack(struct layout *layout, const uint8_t *order)
{
    uint64_t stride = 1;

    layout->strides.rank = layout->shape.rank;
    for (size_t i = layout->shape.rank; i-- > 0;) {
        size_t dimension = order ? order[i] : i;

        layout->strides.sizes[dimension] = stride;
        stride *= layout->shape.sizes[dimension];
    }
}

static uint64_t count_values(const struct layout *layout)
{
    return dimensions_bytes(&layout->shape, 8);
}

/* The stride of a dimension of size 1 means nothing. */
const char *layout_strides_text(struct layout *layout)
{
    uint64_t stride = 1;

    for (size_t i = count_values(layout) ? layout->shape.rank : 0; i-- > 0;
         stride *= layout->shape.sizes[i])
        if (layout->shape.sizes[i] > 1 && layout->strides.sizes[i] != stride)
            return dimensions_text(&layout->strides);
    return NULL;
}

uint64_t layout_span(const struct layout *layout)
{
    uint64_t span = 1, reach;

    if (!count_values(layout))
        return 0;
    for (size_t i = 0; i < layout->shape.rank; i++)
        if (__builtin_mul_overflow(layout->shape.sizes[i] - 1, layout->strides.sizes[i], &reach) ||
            __builtin_add_overflow(span, reach, &span))
            return UNKNOWN;
    return span;
}

/* The same set of values, as runs of neighbours that repeat along axes. */
struct runs {
    uint64_t length, count; /* of a run, and of runs; the latter may be UNKNOWN */
    struct axis {
        uint64_t size, stride;
    } axes[RANK_LIMIT]; /* by ascending stride */
    size_t rank;
    bool disjoint;
};

static int by_stride(const void *first, const void *second)
{
    const struct axis *a = first, *b = second;

    return (a->stride > b->stride) - (a->stride < b->stride);
}

static void find_runs(const struct layout *layout, struct runs *runs)
{
    struct axis axes[RANK_LIMIT];
    size_t rank = 0;
    uint64_t span = 1;

    for (size_t i = 0; i < layout->shape.rank; i++)
        if (layout->shape.sizes[i] > 1)
            axes[rank++] = (struct axis){layout->shape.sizes[i], layout->strides.sizes[i]};
    qsort(axes, rank, sizeof *axes, by_stride);
    *runs = (struct runs){.length = 1, .count = 1, .disjoint = true};
    for (const struct axis *axis = axes; axis < axes + rank; axis++) {
        if (!runs->rank && axis->stride <= runs->length) {
            runs->length += (axis->size - 1) * axis->stride;
        } else {
            runs->axes[runs->rank++] = *axis;
            runs->disjoint &= axis->stride >= span;
            if (__builtin_mul_overflow(runs->count, axis->size, &runs->count))
                runs->count = UNKNOWN;
        }
        span += (axis->size - 1) * axis->stride;
    }
}

bool layout_is_dense(const struct layout *layout)
{
    struct runs runs;

    find_runs(layout, &runs);
    return !runs.rank && runs.length == count_values(layout);
}

static void mark_run(uint64_t *bitmap, uint64_t at, uint64_t end)
{
    for (uint64_t bits; at < end; at += bits) {
        bits = MIN(64 - at % 64, end - at);
        bitmap[at / 64] |= UINT64_MAX >> (64 - bits) << at % 64;
    }
}

static void mark_runs(struct usage *usage, const struct runs *runs, uint64_t at)
{
    uint64_t index[RANK_LIMIT] = {0};

    for (uint64_t run = 0; run < runs->count; run++) {
        mark_run(usage->bitmap, at, MIN(at + runs->length, usage->span));
        for (size_t i = 0; i < runs->rank; i++) {
            at += runs->axes[i].stride;
            if (++index[i] < runs->axes[i].size)
                break;
            at -= index[i] * runs->axes[i].stride;
            index[i] = 0;
        }
    }
}

bool usage_add(struct usage *usage, const struct layout *layout, uint64_t first, bool alone)
{
    struct runs runs;
    uint64_t values, steps;

    find_runs(layout, &runs);
    if (__builtin_mul_overflow(runs.count, runs.length, &values) ||
        __builtin_add_overflow(usage->sum, values, &usage->sum))
        usage->sum = UNKNOWN;
    usage->estimated |= (alone && runs.disjoint) || usage->span > BITMAP_LIMIT ||
                        runs.count > *usage->steps || runs.length > usage->span;
    if (usage->estimated)
        return true;
    steps = runs.count * (runs.length / 64 + 1) + (usage->bitmap ? 0 : usage->span / 64);
    if ((usage->estimated = steps > *usage->steps))
        return true;
    *usage->steps -= steps;
    if (!usage->bitmap &&
        !(usage->bitmap = allocate((size_t)(usage->span / 64 + 1), sizeof *usage->bitmap)))
        return false;
    mark_runs(usage, &runs, first);
    return true;
}

uint64_t usage_finish(struct usage *usage)
{
    uint64_t count = 0;

    for (uint64_t i = 0; usage->bitmap && i <= usage->span / 64; i++)
        count += (uint64_t)__builtin_popcountll(usage->bitmap[i]);
    free(usage->bitmap);
    usage->bitmap = NULL;
    return usage->estimated ? MIN(usage->sum, usage->span) : count;
}
