#include "pass.h"

#include <assert.h>

enum { TRIAL_MEMORY = 256 << 20 }; /* what brotli-11 takes, which is the most */

static bool pack(void *context, size_t number, struct sink sink)
{
    const struct pass *pass = context;

    return plan_pack(&pass->plans[number], pass->picture, sink);
}

void pass_start(struct pass *pass, const struct picture *picture, struct budget budget, bool keep)
{
    *pass = (struct pass){picture, .trials = {pack, pass, budget, .keep = keep}};
}

static bool is_same(const struct plan *a, const struct plan *b)
{
    uint8_t headers[2][TPK_HEADER_SIZE];

    tpk_write_header(&a->header, headers[0]);
    tpk_write_header(&b->header, headers[1]);
    return a->modes == b->modes && memcmp(headers[0], headers[1], TPK_HEADER_SIZE) == 0;
}

void pass_add(struct pass *pass, const struct plan *plan)
{
    struct trials *trials = &pass->trials;

    for (size_t i = 0; i < trials->count; i++)
        if (is_same(&pass->plans[i], plan))
            return;
    assert(trials->count < MOST_TRIALS);
    pass->plans[trials->count] = *plan;
    trials->items[trials->count++] = (struct trial){
        .handicap = plan->handicap,
        .memory = TRIAL_MEMORY,
    };
}
