/* A window of as many values as the tensor has, zeros aside, slides up to a seed. Its checksum
 * rolls along, and where that is the tensor's, the window is the tensor. */
#include "whole.h"

#include <stdlib.h>

#include "nonzeros.h"

enum {
    NEAR = 32 * VALUES_PER_SAMPLE, /* a tensor's first seed is within so many values of its start */
    MOST_FAILURES = 2,             /* in a row; after those it is taken to lie in pieces */
};

struct slide {
    struct finding *finding;
    struct nonzeros first, next; /* the window's first value, and the one after its last */
    uint64_t end;
    bool matches;
};

/* If the value before a tensor happens to equal its last, the window matches one step early. That
 * matters only if it then spans more zeros. */
static bool is_early(const struct slide *slide)
{
    const struct nonzeros *first = &slide->first, *next = &slide->next;

    return next->at < next->count && first->symbols[first->at] == next->symbols[next->at] &&
           first->offsets[first->at + 1] - nonzeros_offset(first) >
               nonzeros_offset(next) + next->width - slide->end;
}

static bool slide_to(struct slide *slide, const struct stored *input, uint64_t start, uint64_t seed)
{
    const struct census *census = &slide->finding->census;
    struct nonzeros *first = &slide->first, *next = &slide->next;
    uint64_t checksum = 0, lacking = census->nonzeros - 1;

    nonzeros_start(first, input, census->type->width, start, input->bytes);
    nonzeros_start(next, input, census->type->width, start, input->bytes);
    slide->matches = false;
    slide->end = input->bytes;
    for (size_t step; lacking && nonzeros_fill(next); lacking -= step, next->at += step) {
        step = (size_t)MIN(lacking, next->count - next->at);
        checksum += symbols_checksum(next->symbols + next->at, step);
    }
    while (nonzeros_fill(next) && nonzeros_fill(first)) {
        slide->end = nonzeros_offset(next) + next->width;
        checksum += symbols_checksum(&next->symbols[next->at++], 1);
        slide->matches = checksum == census->checksum && !is_early(slide);
        if (slide->matches || nonzeros_offset(first) > seed + LONGEST_KEY * first->width)
            break;
        checksum -= symbols_checksum(&first->symbols[first->at++], 1);
    }
    return !first->failed && !next->failed;
}

/* Chance hits are far apart. */
static bool has_company(const struct finding *finding, const struct seed *seed)
{
    return seed->hits > 1 || (seed + 1 < finding->seeds + finding->seed_count &&
                              seed[1].offset - seed->offset < 8 * finding->tensor->bytes);
}

bool whole_claim(struct finding *finding, const struct stored *input)
{
    struct slide *slide = allocate(1, sizeof *slide);
    uint64_t nonzeros = finding->census.nonzeros, tried = 0, taken = 0, start;
    size_t width = finding->census.type->width;
    bool good = slide;

    for (size_t i = 0, failures = 0; good && i < finding->seed_count && failures < MOST_FAILURES;
         i++) {
        const struct seed *seed = &finding->seeds[i];

        if (seed->offset < tried || !has_company(finding, seed))
            continue;
        slide->finding = finding;
        good = nonzeros_step_back(input, width, seed->offset, taken, MIN(nonzeros, NEAR), &start) &&
               slide_to(slide, input, start, seed->offset);
        tried = slide->end;
        failures = slide->matches ? 0 : failures + 1;
        if (good && slide->matches) {
            struct claim claim = {nonzeros_offset(&slide->first), slide->end,
                                  WHOLE + nonzeros * width, .finding = finding};

            taken = slide->end;
            good = buffer_append(&finding->claims, &claim, sizeof claim);
        }
    }
    free(slide);
    return good;
}
