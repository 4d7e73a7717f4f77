#include "mix/candidate_contexts.h"

#include <stdlib.h>

void candidate_contexts_start(struct lookups *lookups, const uint32_t *wrong)
{
    for (size_t i = 0; i < STATS_CONTEXTS; i++)
        lookups->rests[i] = color_stats_total(lookups->color_stats[i]) -
                            (wrong ? color_stats_count(lookups->color_stats[i], *wrong) : 0);
    for (size_t i = 0; i < MATCHES; i++)
        lookups->spent[i] =
            !lookups->matches[i].distance || (wrong && lookups->matches[i].color == *wrong);
}

static struct weight *by_color_stats(struct candidate_weights *tables, struct lookups *lookups,
                                     size_t i, uint32_t color, bool again)
{
    const struct color_stats *stats = lookups->color_stats[i];
    uint32_t count = color_stats_count(stats, color), rest = lookups->rests[i] -= count;
    int recency =
        count && stats->colors[0] == color ? 1 + (stats->streak > 0) + (stats->streak > 3) : 0;

    return &tables->color_stats[i][log_bucket(count, 11)][log_bucket(rest, 11)][recency][again];
}

/* The pixel's distance from the gradient predictor, and the size of the local gradients. */
static struct weight *by_slope(struct candidate_weights *tables, const struct lookups *lookups,
                               union pixel pixel, size_t tries)
{
    const struct rows *rows = lookups->rows;
    const union pixel *here = rows->pixels[0] + lookups->x, *above = rows->pixels[1] + lookups->x;
    uint32_t distance = 0, steepness = 0;

    for (size_t i = 0; i < rows->shape.channels; i++) {
        int32_t west = here[-1].samples[i], north = above->samples[i],
                corner = above[-1].samples[i];
        int32_t expected = clamp(west + north - corner, 0, (int32_t)rows->shape.maxval);

        distance += (uint32_t)abs(pixel.samples[i] - expected);
        steepness += (uint32_t)(abs(west - corner) + abs(north - corner));
    }
    return &tables->slope[bit_length(distance, 9)][bit_length(steepness, 9)][tries]
                         [tables->hit_rate / 32];
}

void candidate_contexts_select(struct candidate_weights *tables, struct lookups *lookups,
                               uint32_t color, union pixel pixel, size_t tries,
                               struct weight *weights[CANDIDATE_CONTEXTS])
{
    const uint32_t *now = lookups->now, *above = now - lookups->rows->shape.width;
    const uint32_t *higher = above - lookups->rows->shape.width;
    int beside = (color == now[-1]) | (color == *above) << 1, agreed = 0;
    int around = beside | (color == above[-1]) << 2 | (color == above[1]) << 3 |
                 (color == now[-2]) << 4 | (color == *higher) << 5;
    int flat = (now[-1] == above[-1]) | (*above == above[-1]) << 1 | (*above == above[1]) << 2;

    tries = MIN(tries, 3);
    for (size_t i = 0; i < STATS_CONTEXTS; i++)
        *weights++ = by_color_stats(tables, lookups, i, color, tries);
    for (size_t i = 0; i < MATCHES; i++) {
        bool agrees = !lookups->spent[i] && lookups->matches[i].color == color;
        uint32_t mismatch = log_bucket(lookups->matches[i].mismatch, 15);
        int verdict = !lookups->spent[i] + agrees;

        *weights++ =
            &tables->matches[i][mismatch][verdict][i == lookups->best_match][beside][tries > 0];
        lookups->spent[i] |= agrees;
        agreed = 2 * agreed + agrees;
    }
    *weights++ =
        &tables->agreement[agreed][bit_length(lookups->matches[lookups->best_match].mismatch, 7)]
                          [tries];
    *weights++ = &tables->neighbours[around][flat][tries];
    *weights = by_slope(tables, lookups, pixel, tries);
}
