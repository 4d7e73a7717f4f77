#include "wins.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/row.h"

struct score {
    size_t backend;
    uint64_t wins;
};

static int most_first(const void *first, const void *second)
{
    const struct score *a = first, *b = second;

    if (a->wins != b->wins)
        return a->wins < b->wins ? 1 : -1;
    return (a->backend > b->backend) - (a->backend < b->backend);
}

bool wins_print(struct selection *selection)
{
    size_t count = selection->backends.count, backend;
    struct score *scores = allocate(count, sizeof *scores);
    bool good = scores;

    for (size_t i = 0; good && i < count; i++)
        scores[i].backend = i;
    for (size_t i = 0; good && i < selection->groups.count; i++) {
        struct ranking *ranking = &selection_group(selection, i)->ranking;
        const struct candidate *winner = ranking_settle(ranking, 1);

        if (!ranking->count)
            continue;
        const char *name = winner->cells[selection->backend];
        good = intern(&selection->backends, name, strlen(name) + 1, &backend);
        if (good)
            scores[backend].wins++;
    }
    if (good)
        qsort(scores, count, sizeof *scores, most_first);
    for (size_t i = 0; good && i < count; i++) {
        row_begin(NULL, NULL);
        row_text((const char *)interned(&selection->backends, scores[i].backend).bytes);
        row_count(scores[i].wins);
        row_end();
    }
    free(scores);
    return good;
}
