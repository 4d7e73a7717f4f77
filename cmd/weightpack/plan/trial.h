/* Comparing a tensor with a possible relative, on a sample. All is in integers, so that the outcome
 * is the same on every CPU. */
#ifndef WEIGHTPACK_TRIAL_H
#define WEIGHTPACK_TRIAL_H

#include "regions.h"
#include "wpk/reference.h"

enum { SAMPLE_VALUES = 4096, WIDEST_VALUE = 8 };

/* Runs of values from all over a region. Bytes without a type count as values of one byte. */
struct sample {
    uint64_t count; /* of the region's values */
    uint8_t type;
    bool is_typed;
    size_t runs, run_length;
    uint64_t plain_bits; /* about what the sample takes if it is coded alone */
    uint8_t values[SAMPLE_VALUES * WIDEST_VALUE];
};

struct trial {
    uint64_t bits;  /* about what the sample takes against the relative */
    size_t changed; /* of its values */
};

static inline size_t sample_size(const struct sample *sample)
{
    return sample->runs * sample->run_length;
}

/* Where run number `run` starts among `count` values. The first few are spread as evenly as all. */
uint64_t run_start(uint64_t count, size_t run_length, size_t run);

/* The region's values are at most WIDEST_VALUE bytes wide. */
bool sample_take(struct sample *sample, struct source *source, const struct region *region);

/* The relative has only the first `shared` values. The trial is given up, with `bits` over `limit`,
 * as soon as it is clear that they will be. */
bool trial_run(struct trial *trial, const struct sample *sample, struct referents referents,
               struct reference relative, uint64_t shared, uint64_t limit);

#endif
