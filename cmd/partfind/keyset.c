#include "keyset.h"

#include "base/machine.h"
#include "sliding.h"

enum {
    FEWEST_HITS = 3,
    MINOR_SHARE = 8,         /* a layout counts if it has such a share of the best one's hits */
    CACHED = 512 << 10,      /* up to so many bytes, a filter has 64 bits for a key */
    CHANCE_MARGIN = 4 * BIT, /* a value lies in up to eight keys, and one bit is to spare */
};

/* The layouts whose keys go into the filter. */
struct plan {
    struct layout layouts[MINOR_SHARE * (1 + MOST_AXES)];
    size_t count;
    uint64_t keys, bytes;
    bool aligned; /* only the keys that start where they do in tiles of even sizes */
};

static uint64_t count_hits(const struct guess *guess, uint64_t hits[MOST_LAYOUTS])
{
    uint64_t most = 0;

    for (const struct seed *seed = guess->seeds; seed < guess->seeds + guess->count; seed++) {
        hits[seed->form.layout] += seed->hits;
        most = MAX(most, hits[seed->form.layout]);
    }
    return most;
}

bool guess_is_likely(const struct guess *guess)
{
    return count_hits(guess, (uint64_t[MOST_LAYOUTS]){0}) >= FEWEST_HITS;
}

static void make_plan(struct plan *plan, const struct guess *guess, uint64_t limit)
{
    const struct tensor *tensor = guess->tensor;
    size_t length = tensor->type->key_length;
    struct layout all[MOST_LAYOUTS];
    uint64_t hits[MOST_LAYOUTS] = {0}, most = count_hits(guess, hits);

    plan->count = plan->keys = 0;
    for (size_t i = 0, count = layouts_list(&tensor->axes, length, all); i < count; i++)
        if (hits[i] * MINOR_SHARE >= most && plan->count + 1 + MOST_AXES <= LENGTH(plan->layouts)) {
            plan->layouts[plan->count++] = all[i];
            plan->count +=
                layouts_at_edge(&tensor->axes, length, &all[i], plan->layouts + plan->count);
            plan->keys += tensor->bytes / tensor->type->width;
        }
    plan->aligned = plan->keys * 3 / 2 > limit;
    plan->keys /= plan->aligned ? length : 1;
    plan->bytes = MAX(MIN(8 * plan->keys, CACHED), MAX(MIN(2 * plan->keys, limit), plan->keys));
}

uint64_t keyset_memory(const struct guess *guess, uint64_t limit)
{
    struct plan plan;

    make_plan(&plan, guess, limit);
    return plan.bytes + sliding_memory(guess->tensor);
}

static bool starts_key(const struct layout *layout, uint64_t place, size_t length)
{
    uint64_t inner = place / layout->inner.stride % layout->inner.length;

    if (layout->at_edge)
        return inner + layout->run == layout->inner.length;
    return inner % layout->run == 0 &&
           place / layout->outer.stride % layout->outer.length % (length / layout->run) == 0;
}

KERNEL_BODY void add_keys(struct bloom filter, const struct sliding *block, struct layout layout,
                          bool all, size_t length)
{
    for (size_t at = 0, starts = sliding_starts(block, &layout); at < starts; at++)
        if (all || starts_key(&layout, block->first + at, length))
            bloom_add(filter, key_gather(block->symbols + at, layout.at, length));
}

static void take_census(struct census *census, const struct sliding *block)
{
    size_t zeros = symbols_count_zeros(block->symbols, block->count);

    for (size_t at = 0; !census->nonzeros && at < block->count && !block->symbols[at]; at++)
        census->leading_zeros++;
    census->zeros += zeros;
    census->nonzeros += block->count - zeros;
}

/* Weights cluster in the middle of their type's range. */
static const struct value_type *integer_type(const struct rarity *rarity)
{
    uint64_t near_128 = 0;

    for (uint16_t symbol = 64; symbol < 192; symbol++)
        near_128 += rarity->counts[rarity_bin(symbol)];
    return &value_types[2 * near_128 > rarity->total ? TYPE_U8 : TYPE_I8];
}

bool keyset_build(struct keyset *set, const struct guess *guess, uint64_t limit)
{
    struct form form = guess->seeds->form;
    const struct value_type *type = &value_types[form.type];
    struct sliding block;
    struct plan plan;

    make_plan(&plan, guess, limit);
    if (!bloom_create(&set->filter, plan.bytes) ||
        !sliding_open(&block, guess->tensor, type, form.constant, plan.layouts, plan.count))
        return false;
    while (sliding_next(&block)) {
        take_census(&set->census, &block);
        rarity_count(&set->rarity, block.symbols, block.count);
        for (const struct layout *layout = plan.layouts; layout < plan.layouts + plan.count;
             layout++)
            if (type->floats)
                add_keys(set->filter, &block, *layout, !plan.aligned && !layout->at_edge,
                         LONGEST_KEY / 2);
            else
                add_keys(set->filter, &block, *layout, !plan.aligned && !layout->at_edge,
                         LONGEST_KEY);
    }
    rarity_finish(&set->rarity);
    set->chance = information_of(plan.keys) + CHANCE_MARGIN;
    set->census.type = form.constant ? integer_type(&set->rarity) : type;
    return sliding_close(&block);
}
