#include "mix/value_map.h"

#include "mix/logistic.h"

void value_map_note(struct value_map *map, const uint16_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        map->used[samples[i]] = true;
}

uint32_t value_map_count(const struct value_map *map, uint32_t most)
{
    uint32_t count = 0;

    for (uint32_t value = 0; value <= most; value++)
        count += map->used[value];
    return count;
}

/* In a small image, gaps are chance. Where there are 16 samples to a value and a quarter of the
 * values of a deep image still follow one, they are not. A shallow one has them at far fewer. */
bool value_map_may_pay(const struct value_map *map, const struct shape *shape)
{
    uint64_t count = 0, gaps = 0, samples = shape_bytes(shape) / shape_sample_bytes(shape);

    for (size_t value = 0; value <= shape->maxval; value++) {
        gaps +=
            (count || shape->maxval > 255) && value && map->used[value] && !map->used[value - 1];
        count += map->used[value];
    }
    return count > 1 && (shape->maxval > 255 ? 4 : 64) * gaps > count && samples >= 16 * count;
}

/* Values tend to be evenly spaced, so the context is the gap so far against the one before. */
bool value_map_code(struct value_map *map, struct ans *ans, struct shape *shape)
{
    struct weight weights[7] = {0};
    int32_t gap = 0, last_gap = 0;
    uint32_t count = 0;

    squash_tables_init();
    for (uint32_t value = 0; value <= shape->maxval; value++, gap++) {
        struct weight *weight = &weights[clamp(gap - last_gap, -3, 3) + 3];

        if (!logistic_code_bit(ans, &weight, 1, RATE_SINGLE, map->used[value]))
            continue;
        map->table[ans->decoding ? count : value] = (uint16_t)(ans->decoding ? value : count);
        count++;
        last_gap = gap;
        gap = 0;
    }
    shape->maxval = count - 1;
    return !ans->failed && (count > 1 || fail_damaged("it ranks fewer than two values"));
}

void value_map_apply(const struct value_map *map, uint16_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        samples[i] = map->table[samples[i]];
}
