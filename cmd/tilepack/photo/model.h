/* What the photo coder's kernels share.
 *
 * A strip is 16 rows, one in each lane. The lanes form a wavefront: each is two pixels behind the
 * one above, so its neighbours up to the north-east are known, and come from that lane by a shift.
 * A step codes one pixel in each lane. A lane is idle while it is outside the band.
 *
 * The predictor is sign-error LMS, normalized by the sum of its taps' magnitudes. At each step a
 * lane averages its weights with those of the lane above, so they follow the image in both
 * directions. That saves 3% over weights that each row learns alone.
 *
 * All arithmetic wraps at 16 bits. bytecost-formats(5) specifies it, so no constant can change. */
#ifndef TILEPACK_FAST_PHOTO_MODEL_H
#define TILEPACK_FAST_PHOTO_MODEL_H

#include <stdalign.h>

#include "rans.h"
#include "tilepack/fast/band.h"

enum {
    SKEW = 2,                 /* pixels from one lane to the next */
    LEAD_IN = 3,              /* steps before lane 0 is at x = 0, which fill its neighbours */
    STRIP_LAG = SKEW * LANES, /* steps until the last lane has what the next strip needs */
    BLOCK_STEPS = 64,         /* that a kernel does in one call, at most */
    OWN_TAPS = 7,             /* and one more for each earlier channel of the pixel */
    MOST_TAPS = OWN_TAPS + MOST_CHANNELS - 1,
    MOST_SCALE = 6,   /* fraction bits of a value, at a depth of 8 or less */
    STEP_LIMIT = 126, /* an error counts for learning up to this, at that scale */
    GAIN = 1 << 22,   /* over the taps' sum plus... */
    GAIN_FLOOR = 129, /* ...this, which keeps the quotient within 15 bits */
    RATE_SHIFT = 4,   /* from a tap times its step to the change of its weight */
    FLOAT_BIAS = 127, /* of its exponent */
};

typedef int16_t lanes[LANES];

/* Of one channel. A value is a sample times 2^scale; for red and blue, less that of green. The
 * names are compass points from the current pixel, and errors are magnitudes. */
struct neighbours {
    alignas(32) lanes w;
    lanes ww, n, nw, nww, nn;
    lanes error_w, error_ww, error_n;
    lanes weights[MOST_TAPS]; /* in 16384ths */
};

/* What the last lane leaves for the first lane of the next strip, at each step. */
struct strip_edge {
    int16_t w, nw, error_w;
};

struct photo_model {
    struct neighbours channels[MOST_CHANNELS]; /* green comes first */
    size_t channel_count;
    unsigned scale, levels;
    unsigned spare_bits;     /* 16 less the depth */
    int16_t lowest, highest; /* bounds of a scaled prediction */
};

struct photo_block {
    size_t steps;
    uint16_t *samples;            /* [step][channel, in the image's order][lane] */
    struct strip_edge *edges;     /* [step][channel] */
    alignas(32) lanes begin, end; /* the steps at which each lane is within the band */
};

/* Each noise level has a context for the first channel, and one for the others. */
static inline int photo_first_context(const struct photo_model *model, size_t channel)
{
    return IDLE_CONTEXT + 1 + (channel ? (int)model->levels : 0);
}

/* Each codes a block, in the direction of `rans`. */
void photo_block_plain(struct photo_model *model, const struct photo_block *block,
                       struct photo_rans *rans);
void photo_block_avx2(struct photo_model *model, const struct photo_block *block,
                      struct photo_rans *rans);

#endif
