#include "codec/flags.h"

enum { SAMPLE_LIMIT = MOST_DRAWN * GUESS_BLOCK, SPLIT_LIMIT = 256 << 20 };

struct estimate_settings estimate_settings;

static bool wanted;
static uint64_t sample = 16 << 20, split;
static int seed;

const struct flag deflate_flags[] = {
    {"--split SIZE", "deflate pieces of this size on all cores, as pigz does", .size = &split,
     .min = 1 << 10},
    {"-e, --estimate", "pack only a sample, and append error_pct", .set = &wanted},
    {"--sample SIZE", "the most to pack of it, 1M to 64M (16M)", .size = &sample, .min = 1 << 20},
    {"--seed N", "draw another sample (0)", .integer = &seed, .max = INT32_MAX},
    {0},
};

void estimate_flags_check(void)
{
    options_exclude("split", "estimate");
    if (options_given("sample seed") && !wanted)
        usage_error("--sample and --seed need --estimate");
    if (sample > SAMPLE_LIMIT)
        usage_error("--sample is at most %dM", SAMPLE_LIMIT >> 20);
    if (split > SPLIT_LIMIT)
        usage_error("--split is at most %dM", SPLIT_LIMIT >> 20);
    estimate_settings = (struct estimate_settings){
        .sample = {.size = wanted ? sample : 0, .seed = (uint64_t)seed},
        .split = split,
        .threads = options.jobs,
    };
}
