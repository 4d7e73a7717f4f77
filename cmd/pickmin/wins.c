#include "wins.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/row.h"

struct score {
    size_t contestant;
    uint64_t wins;
};

static int most_first(const void *first, const void *second)
{
    const struct score *a = first, *b = second;

    if (a->wins != b->wins)
        return a->wins < b->wins ? 1 : -1;
    return (a->contestant > b->contestant) - (a->contestant < b->contestant);
}

bool wins_print(struct selection *selection)
{
    const struct winner *winners = selection->groups.states.data;
    size_t count = selection->contestants.count;
    struct score *scores = allocate(count, sizeof *scores);

    if (!scores)
        return false;
    for (size_t i = 0; i < count; i++)
        scores[i].contestant = i;
    for (size_t i = 0; i < selection->groups.count; i++)
        if (winners[i].contestant)
            scores[winners[i].contestant - 1].wins++;
    qsort(scores, count, sizeof *scores, most_first);
    for (size_t i = 0; i < count; i++) {
        row_begin(NULL, NULL);
        row_text((const char *)interned(&selection->contestants, scores[i].contestant).bytes);
        row_count(scores[i].wins);
        row_end();
    }
    free(scores);
    return true;
}
