#include "finding.h"

#include "partfind/rarity.h"
#include "partfind/sliding.h"

enum {
    FEWEST_HITS = 2,
    VALUES_PER_HIT = 64 * VALUES_PER_SAMPLE, /* so a small share of a tensor is enough */
    VARIED = 56 * BIT,
};

uint64_t finding_count_hits(const struct finding *finding, uint64_t hits[MOST_LAYOUTS])
{
    uint64_t most = 0;

    for (const struct seed *seed = finding->seeds; seed < finding->seeds + finding->seed_count;
         seed++) {
        hits[seed->form.layout] += seed->hits;
        most = MAX(most, hits[seed->form.layout]);
    }
    return most;
}

bool finding_is_likely(const struct finding *finding)
{
    return finding_count_hits(finding, (uint64_t[MOST_LAYOUTS]){0}) >=
           FEWEST_HITS + finding->tensor->values / VALUES_PER_HIT;
}

/* Weights cluster in the middle of their type's range. */
static const struct value_type *integer_type(const struct rarity *rarity)
{
    uint64_t near_128 = 0;

    for (uint16_t symbol = 64; symbol < 192; symbol++)
        near_128 += rarity->counts[rarity_bin(symbol)];
    return &value_types[2 * near_128 > rarity->total ? TYPE_U8 : TYPE_I8];
}

/* Between tensors of one distribution, a count of n varies by about the root of n. */
static bool is_varied(const struct rarity *rarity, uint64_t values)
{
    int information = 0;

    for (size_t i = 1; i < RARITY_BINS; i++)
        if (rarity->counts[i])
            information += BIT + information_of(values / rarity->total * rarity->counts[i]) / 2;
    return information >= VARIED;
}

bool finding_take_census(struct finding *finding)
{
    struct form form = finding->seeds->form;
    struct census census = {.type = &value_types[form.type]};
    struct rarity rarity = {0};
    struct sliding block;

    if (!sliding_open(&block, finding->tensor, census.type, form.constant, NULL, 0))
        return false;
    while (sliding_next(&block)) {
        size_t zeros = symbols_count_zeros(block.symbols, block.count);

        for (size_t at = 0; !census.nonzeros && at < block.count && !block.symbols[at]; at++)
            census.leading_zeros++;
        census.checksum += symbols_checksum(block.symbols, block.count);
        census.zeros += zeros;
        census.nonzeros += block.count - zeros;
        rarity_count(&rarity, block.symbols, block.count);
    }
    census.type = form.constant ? integer_type(&rarity) : census.type;
    census.varied = is_varied(&rarity, block.total);
    finding->census = census;
    return sliding_close(&block);
}
