#include "rarity.h"

/* The step is odd, since the lengths of rows are mostly even. */
void rarity_count(struct rarity *rarity, const uint16_t *symbols, size_t count)
{
    for (size_t at = 0, step = count >> 13 | 1; at < count; at += step, rarity->total++)
        rarity->counts[rarity_bin(symbols[at])]++;
}

void rarity_finish(struct rarity *rarity)
{
    int all = information_of(rarity->total);

    for (size_t i = 0; i < RARITY_BINS; i++)
        rarity->information[i] = (uint8_t)(all - information_of(rarity->counts[i]));
    for (uint16_t symbol = 0; symbol <= UINT8_MAX; symbol++)
        if (rarity->counts[rarity_bin(symbol)] > rarity->counts[rarity_bin(rarity->mode)])
            rarity->mode = (uint8_t)symbol;
}

/* Eight rare integers that lie close together are as common as eight around the mode. */
int rarity_of_relative(const struct rarity *rarity, uint64_t key, size_t length)
{
    int sum = 0;

    if (length != INTEGER_KEY)
        return rarity_of(rarity, key, FLOAT_KEY);
    for (size_t i = 0; i < INTEGER_KEY; i++)
        sum += (int8_t)(uint8_t)((key >> 8 * i) - rarity->mode);
    uint64_t centred = key_minus(key, (uint8_t)(sum / INTEGER_KEY));
    return MIN(rarity_of(rarity, key, INTEGER_KEY), rarity_of(rarity, centred, INTEGER_KEY));
}
