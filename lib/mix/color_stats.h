/* Colour statistics: a hash table of the four colours last seen in each context, with counts. */
#ifndef MIX_COLOR_STATS_H
#define MIX_COLOR_STATS_H

#include "mix/logistic.h"

enum { COLORS_KEPT = 4 };

/* In move-to-front order. Unused places count 0, and come last. */
struct color_stats {
    uint32_t colors[COLORS_KEPT];
    uint8_t counts[COLORS_KEPT];
    uint16_t check;
    uint8_t dropped; /* colours that fell off the end */
    uint8_t streak;  /* of the first colour */
};

KERNEL_BODY struct color_stats *color_stats_home(struct color_stats *table, uint32_t bits,
                                                 uint64_t hash)
{
    return &table[hash >> (64 - bits)];
}

/* A context has two places. If it is in neither, it takes over the less used. */
KERNEL_BODY struct color_stats *color_stats_claim(struct color_stats *table, uint32_t bits,
                                                  uint64_t hash)
{
    struct color_stats *home = color_stats_home(table, bits, hash),
                       *other = &table[(home - table) ^ 1];
    uint16_t check = (uint16_t)(hash >> 24);

    if (home->check == check)
        return home;
    if (other->check == check)
        return other;
    if (other->counts[0] + other->counts[1] < home->counts[0] + home->counts[1])
        home = other;
    *home = (struct color_stats){.check = check};
    return home;
}

KERNEL_BODY uint32_t color_stats_count(const struct color_stats *stats, uint32_t color)
{
    uint32_t count = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < COLORS_KEPT; i++)
        count += stats->counts[i] & -(uint32_t)(stats->colors[i] == color);
    return count;
}

KERNEL_BODY uint32_t color_stats_total(const struct color_stats *stats)
{
    return (uint32_t)(stats->dropped + stats->counts[0] + stats->counts[1] + stats->counts[2] +
                      stats->counts[3]);
}

KERNEL_BODY void color_stats_update(struct color_stats *stats, uint32_t color)
{
    size_t at = 0;

    while (at < COLORS_KEPT - 1 && stats->counts[at] && stats->colors[at] != color)
        at++;
    uint8_t count = stats->colors[at] == color ? stats->counts[at] : 0;
    stats->dropped = (uint8_t)MIN(stats->dropped + (count < stats->counts[at]), UINT8_MAX);
    stats->streak = at ? 0 : (uint8_t)MIN(stats->streak + 1, UINT8_MAX);
    for (; at; at--) {
        stats->colors[at] = stats->colors[at - 1];
        stats->counts[at] = stats->counts[at - 1];
    }
    stats->colors[0] = color;
    stats->counts[0] = count;
    if (count == UINT8_MAX) {
        for (size_t i = 0; i < COLORS_KEPT; i++)
            stats->counts[i] = (uint8_t)((stats->counts[i] + 1) / 2);
        stats->dropped /= 2;
    }
    stats->counts[0]++;
}

#endif
