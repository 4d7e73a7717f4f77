/* Padding: zeros that stand at the same places in each period of a window, as in tiles or slots. */
#ifndef STATS_PADDING_H
#define STATS_PADDING_H

#include "base/buffer.h"

enum { LONGEST_PERIOD = 16 << 10, PADDING_SAMPLE = 8 << 10 };

struct padding {
    size_t period;
    size_t first;    /* the offset of the first byte of the sample */
    size_t mean_run; /* of bytes with no padding between them */
    size_t sample_size;
    uint8_t sample[PADDING_SAMPLE]; /* of the bytes that are not padding */
};

/* Returns false unless at least half of each period is padding. */
bool padding_find(struct span bytes, struct padding *padding);

#endif
