#include "search.h"

#include <stdlib.h>

#include "base/search.h"
#include "extend.h"
#include "io/progress.h"
#include "keyset.h"
#include "overlaps.h"
#include "padding.h"
#include "whole.h"

enum {
    LEAST_MEMORY = 24 << 20
}; /* for the filters, which also get a quarter of the input's size */

struct job {
    struct finding *findings;
    const struct stored *input;
    uint64_t memory;
    uint64_t progress; /* for each finding, in each of two rounds; the scan counts for half */
};

static bool list_findings(struct search *search, const struct model *model)
{
    struct seed *seeds = search->seeds.data;
    size_t count = search->seeds.size / sizeof *seeds;

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && forms_have_same_values(seeds[first].form, seeds[end].form))
            end++;
        struct finding finding = {model_tensor(model, seeds[first].form.tensor), seeds + first,
                                  .seed_count = end - first};
        if (finding_is_likely(&finding) &&
            !buffer_append(&search->findings, &finding, sizeof finding))
            return false;
    }
    return true;
}

static bool claim_wholes(void *context, size_t number)
{
    const struct job *job = context;
    struct finding *finding = &job->findings[number];

    progress_add(job->progress);
    return finding_take_census(finding) &&
           (!finding->census.varied || whole_claim(finding, job->input));
}

/* Leaves it only the seeds that lie in none of the pieces, and none if those are too few. */
static void drop_explained_seeds(struct finding *finding, const struct buffer *pieces)
{
    const struct claim *all = pieces->data;
    size_t kept = 0;

    for (size_t i = 0; i < finding->seed_count; i++) {
        uint64_t offset = finding->seeds[i].offset;
        size_t before = count_up_to(offset, all, pieces->size / sizeof *all, sizeof *all);

        if (!before || all[before - 1].end <= offset)
            finding->seeds[kept++] = finding->seeds[i];
    }
    finding->seed_count = kept;
    finding->seed_count = finding->census.varied && finding_is_likely(finding) ? kept : 0;
}

static uint64_t memory_for_pieces(void *context, size_t number)
{
    const struct job *job = context;

    return job->findings[number].seed_count ? keyset_memory(&job->findings[number], job->memory)
                                            : 0;
}

static bool claim_pieces(void *context, size_t number)
{
    const struct job *job = context;
    struct finding *finding = &job->findings[number];
    bool good = !finding->seed_count || extend_seeds(finding, job->input, job->memory);

    progress_add(job->progress);
    return good;
}

bool search_input(struct search *search, const struct model *model, const struct index *index,
                  const struct stored *input, int threads)
{
    if (!seeds_find(index, input, threads, &search->seeds) || !list_findings(search, model))
        return false;
    struct job job = {search->findings.data, input, .memory = LEAST_MEMORY + input->bytes / 4};
    size_t count = search->findings.size / sizeof *job.findings;

    job.progress = input->bytes / 4 / MAX(count, 1);
    if (!workers_each(count, threads, claim_wholes, &job) ||
        !overlaps_settle(job.findings, count, &search->pieces))
        return false;
    for (size_t i = 0; i < count; i++)
        drop_explained_seeds(&job.findings[i], &search->pieces);
    return workers_each_within(count, (struct budget){threads, job.memory}, memory_for_pieces,
                               claim_pieces, &job) &&
           overlaps_settle(job.findings, count, &search->pieces) &&
           padding_add(search->pieces.data, search->pieces.size / sizeof(struct claim), input);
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
