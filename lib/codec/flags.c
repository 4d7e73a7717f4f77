#include "codec/flags.h"

#include "codec/sample.h"

struct estimate_settings estimate_settings;

static bool wanted;
static uint64_t sample = 16 << 20;
static int seed;

const struct flag estimate_flags[] = {
    {"-e, --estimate", "deflate only a sample, and append error_pct", .set = &wanted},
    {"--sample SIZE", "size of that sample, 1M to 64M (16M)", .size = &sample, .min = 1 << 20},
    {"--seed N", "draw another sample (0)", .integer = &seed, .max = INT32_MAX},
    {0},
};

void estimate_flags_check(void)
{
    if (options_given("sample seed") && !wanted)
        usage_error("--sample and --seed need --estimate");
    if (sample > (uint64_t)MOST_UNITS * UNIT)
        usage_error("--sample is at most %dM", MOST_UNITS * UNIT >> 20);
    estimate_settings = (struct estimate_settings){
        .sample = wanted ? sample : 0, .seed = (uint64_t)seed, .threads = options.jobs};
}
