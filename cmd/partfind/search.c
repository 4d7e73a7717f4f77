#include "search.h"

#include <stdlib.h>

#include "io/progress.h"
#include "overlaps.h"

enum {
    LEAST_MEMORY = 24 << 20
}; /* for the filters, which also get a quarter of the input's size */

struct extension {
    struct finding *findings;
    const struct stored *input;
    uint64_t memory;
    double progress_per_seed;
};

static bool list_guesses(struct search *search, const struct model *model)
{
    const struct seed *seeds = search->seeds.data;
    size_t count = search->seeds.size / sizeof *seeds;

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && forms_have_same_values(seeds[first].form, seeds[end].form))
            end++;
        struct finding finding = {
            .guess = {model_tensor(model, seeds[first].form.tensor), seeds + first, end - first}};
        if (guess_is_likely(&finding.guess) &&
            !buffer_append(&search->findings, &finding, sizeof finding))
            return false;
    }
    return true;
}

static uint64_t extension_memory(void *context, size_t number)
{
    const struct extension *extension = context;

    return keyset_memory(&extension->findings[number].guess, extension->memory);
}

static bool extend_guess(void *context, size_t number)
{
    const struct extension *extension = context;
    struct finding *finding = &extension->findings[number];
    bool good = extend_seeds(finding, extension->input, extension->memory);

    progress_add((uint64_t)(extension->progress_per_seed * (double)finding->guess.count));
    return good;
}

bool search_run(struct search *search, const struct model *model, const struct index *index,
                const struct stored *input, int threads)
{
    if (!seeds_find(index, input, threads, &search->seeds) || !list_guesses(search, model))
        return false;
    size_t count = search->findings.size / sizeof(struct finding);
    size_t seeds = search->seeds.size / sizeof(struct seed);
    struct extension extension = {search->findings.data, input, LEAST_MEMORY + input->bytes / 4,
                                  (double)input->bytes / 2 / (double)MAX(seeds, 1)};

    return workers_each_within(count, (struct budget){threads, extension.memory}, extension_memory,
                               extend_guess, &extension) &&
           overlaps_settle(extension.findings, count, &search->pieces);
}

void search_free(struct search *search)
{
    struct finding *findings = search->findings.data;

    for (size_t i = 0; i < search->findings.size / sizeof *findings; i++)
        buffer_free(&findings[i].claims);
    buffer_free(&search->seeds);
    buffer_free(&search->findings);
    buffer_free(&search->pieces);
}
