#include "keyset.h"

#include "base/machine.h"
#include "partfind/sliding.h"

enum {
    BATCH = 64,              /* keys whose words are fetched together */
    MINOR_SHARE = 8,         /* a layout counts if it has such a share of the best one's hits */
    CACHED = 512 << 10,      /* up to so many bytes, a filter has 64 bits for a key */
    CHANCE_MARGIN = 4 * BIT, /* a value lies in up to eight keys, and one bit is to spare */
};

struct plan {
    struct layout layouts[MOST_LAYOUTS];
    size_t count;
    uint64_t keys, bytes;
    bool sparse; /* it has only the keys that start where they do in tiles of even sizes */
};

/* Three channels are often padded to four. Dropping the zeros finds those too, but not where the
 * tensor has zeros of its own. */
static bool has_three_channels(const struct layout *layout)
{
    return layout->inner.length == 3 && layout->at[2] == 2 * layout->inner.stride;
}

static void make_plan(struct plan *plan, const struct finding *finding, uint64_t limit)
{
    const struct tensor *tensor = finding->tensor;
    size_t length = tensor->type->key_length,
           all = layouts_list(&tensor->axes, length, plan->layouts);
    uint64_t hits[MOST_LAYOUTS] = {0}, most = finding_count_hits(finding, hits);

    plan->count = plan->keys = 0;
    for (size_t i = 0; i < all; i++)
        if (hits[i] * MINOR_SHARE >= most) {
            plan->keys += tensor->bytes / tensor->type->width
                          << has_three_channels(&plan->layouts[i]);
            plan->layouts[plan->count++] = plan->layouts[i];
        }
    plan->sparse = plan->keys * 3 / 2 > limit;
    plan->keys /= plan->sparse ? length : 1;
    plan->bytes = MAX(MIN(8 * plan->keys, CACHED), MAX(MIN(2 * plan->keys, limit), plan->keys));
}

uint64_t keyset_memory(const struct finding *finding, uint64_t limit)
{
    struct plan plan;

    make_plan(&plan, finding, limit);
    return plan.bytes + sliding_memory(finding->tensor);
}

static bool is_aligned(const struct layout *layout, uint64_t place, size_t length)
{
    return place / layout->inner.stride % layout->inner.length % layout->run == 0 &&
           place / layout->outer.stride % layout->outer.length % (length / layout->run) == 0;
}

KERNEL_BODY void add_keys(struct bloom filter, const struct sliding *block, struct layout layout,
                          bool sparse, size_t length)
{
    uint64_t keys[BATCH];

    for (size_t at = 0, starts = sliding_starts(block, &layout, length); at < starts;) {
        size_t count = 0;

        for (; count < BATCH && at < starts; at++)
            if (!sparse || is_aligned(&layout, block->first + at, length))
                bloom_prefetch(filter,
                               keys[count++] = key_gather(block->symbols + at, layout.at, length));
        for (size_t i = 0; i < count; i++)
            bloom_add(filter, keys[i]);
    }
}

/* The fourth value and the eighth lie in a key's top 16 bits. */
static void add_padded_keys(struct bloom filter, const struct sliding *block,
                            const struct layout *layout, size_t length)
{
    const size_t *near = layout->at,
                 padded[] = {near[0], near[1], near[2], 0, near[3], near[4], near[5], 0};

    for (size_t at = 0, starts = sliding_starts(block, layout, length); at < starts; at++)
        bloom_add(filter, key_gather(block->symbols + at, padded, length) << 16 >> 16);
}

bool keyset_build(struct keyset *set, const struct finding *finding, uint64_t limit)
{
    struct form form = finding->seeds->form;
    const struct value_type *type = &value_types[form.type];
    struct sliding block;
    struct plan plan;

    make_plan(&plan, finding, limit);
    if (!bloom_create(&set->filter, plan.bytes) ||
        !sliding_open(&block, finding->tensor, type, form.constant, plan.layouts, plan.count))
        return false;
    while (sliding_next(&block)) {
        rarity_count(&set->rarity, block.symbols, block.count);
        for (size_t i = 0; i < plan.count; i++) {
            if (has_three_channels(&plan.layouts[i]) && !plan.sparse)
                add_padded_keys(set->filter, &block, &plan.layouts[i], type->key_length);
            if (type->floats)
                add_keys(set->filter, &block, plan.layouts[i], plan.sparse, FLOAT_KEY);
            else
                add_keys(set->filter, &block, plan.layouts[i], plan.sparse, INTEGER_KEY);
        }
    }
    rarity_finish(&set->rarity);
    set->chance = information_of(plan.keys) + CHANCE_MARGIN;
    return sliding_close(&block);
}
