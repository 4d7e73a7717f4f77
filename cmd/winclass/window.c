#include "window.h"

#include "base/error.h"
#include "io/reader.h"

static void count_block(struct window_tally *tally, struct span *bytes)
{
    struct span block = {bytes->bytes, MIN(bytes->size, READER_BLOCK)};

    tally->verdict = classify_window(&tally->lanes, block);
    tally->padded = tally->verdict.content == CONTENT_PADDED ? block.size : 0;
    tally->merged = false;
    span_skip(bytes, block.size);
}

/* The blocks are those of measure_run, so that --summary agrees with the rows. */
void window_count(struct window_tally *tally, struct span bytes)
{
    struct window_tally next;

    for (count_block(tally, &bytes); bytes.size; window_merge(tally, &next))
        count_block(&next, &bytes);
}

void window_merge(struct window_tally *tally, const struct window_tally *next)
{
    if (!tally->padded)
        tally->verdict = next->verdict;
    tally->padded += next->padded;
    tally->merged = true;
    float_tally_merge(&tally->lanes, &next->lanes);
}

struct verdict window_class(const struct window_tally *tally)
{
    bool padded = 2 * tally->padded > tally->lanes.bytes;

    return padded || !tally->merged ? tally->verdict : classify(&tally->lanes);
}
