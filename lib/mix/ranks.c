#include "mix/ranks.h"

#include "mix/votes.h"

void ranks_note(struct ranks *ranks, const uint16_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ranks->used[samples[i]] = true;
}

/* In a small image, gaps are chance. Where there are 16 samples to a value and a quarter of the
 * values still follow one, they are not. */
bool ranks_pay(const struct ranks *ranks, const struct shape *shape)
{
    uint64_t count = 0, lonely = 0;

    for (size_t value = 0; value <= shape->maxval; value++) {
        count += ranks->used[value];
        lonely += value && ranks->used[value] && !ranks->used[value - 1];
    }
    return count > 1 && 4 * lonely > count && shape_bytes(shape) / 2 >= 16 * count;
}

/* Values tend to be evenly spaced, so the context is the gap so far against the one before. */
bool ranks_code(struct ranks *ranks, struct ans *ans, struct shape *shape)
{
    struct vote votes[7] = {0};
    int32_t gap = 0, last_gap = 0;
    uint32_t count = 0;

    curves_prepare();
    for (uint32_t value = 0; value <= shape->maxval; value++, gap++) {
        struct vote *vote = &votes[clamp(gap - last_gap, -3, 3) + 3];

        if (!votes_decide(ans, &vote, 1, PACE_ALONE, ranks->used[value]))
            continue;
        ranks->table[ans->decoding ? count : value] = (uint16_t)(ans->decoding ? value : count);
        count++;
        last_gap = gap;
        gap = 0;
    }
    shape->maxval = count - 1;
    return !ans->failed && (count > 1 || fail("is damaged: it ranks fewer than two values"));
}

void ranks_apply(const struct ranks *ranks, uint16_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        samples[i] = ranks->table[samples[i]];
}
