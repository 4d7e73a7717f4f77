/* A hash table of the colours that have followed each context. */
#ifndef MIX_TALLY_H
#define MIX_TALLY_H

#include "mix/votes.h"

enum { TALLIED = 4 };

/* The latest colour is first. Unused places count 0, and come last. */
struct tally {
    uint32_t colors[TALLIED];
    uint8_t counts[TALLIED];
    uint16_t check;
    uint8_t dropped; /* colours that fell off the end */
    uint8_t streak;  /* of the first colour */
};

KERNEL_BODY struct tally *tally_home(struct tally *table, uint32_t bits, uint64_t hash)
{
    return &table[hash >> (64 - bits)];
}

/* A context has two places. If it is in neither, it takes over the less used. */
KERNEL_BODY struct tally *tally_find(struct tally *table, uint32_t bits, uint64_t hash)
{
    struct tally *home = tally_home(table, bits, hash), *other = &table[(home - table) ^ 1];
    uint16_t check = (uint16_t)(hash >> 24);

    if (home->check == check)
        return home;
    if (other->check == check)
        return other;
    if (other->counts[0] + other->counts[1] < home->counts[0] + home->counts[1])
        home = other;
    *home = (struct tally){.check = check};
    return home;
}

KERNEL_BODY uint32_t tally_count(const struct tally *tally, uint32_t color)
{
    uint32_t count = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < TALLIED; i++)
        count += tally->counts[i] & -(uint32_t)(tally->colors[i] == color);
    return count;
}

KERNEL_BODY uint32_t tally_total(const struct tally *tally)
{
    return (uint32_t)(tally->dropped + tally->counts[0] + tally->counts[1] + tally->counts[2] +
                      tally->counts[3]);
}

KERNEL_BODY void tally_learn(struct tally *tally, uint32_t color)
{
    size_t at = 0;

    while (at < TALLIED - 1 && tally->counts[at] && tally->colors[at] != color)
        at++;
    uint8_t count = tally->colors[at] == color ? tally->counts[at] : 0;
    tally->dropped = (uint8_t)MIN(tally->dropped + (count < tally->counts[at]), UINT8_MAX);
    tally->streak = at ? 0 : (uint8_t)MIN(tally->streak + 1, UINT8_MAX);
    for (; at; at--) {
        tally->colors[at] = tally->colors[at - 1];
        tally->counts[at] = tally->counts[at - 1];
    }
    tally->colors[0] = color;
    tally->counts[0] = count;
    if (count == UINT8_MAX) {
        for (size_t i = 0; i < TALLIED; i++)
            tally->counts[i] = (uint8_t)((tally->counts[i] + 1) / 2);
        tally->dropped /= 2;
    }
    tally->counts[0]++;
}

#endif
