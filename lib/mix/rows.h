/* The causal neighbourhood: the pixels and prediction errors of this row and the two above. */
#ifndef MIX_ROWS_H
#define MIX_ROWS_H

#include "image/image.h"

/* The channels in the order of coding: green, red, blue, alpha; or grey, alpha. The rest are 0. */
union pixel {
    uint16_t samples[MOST_CHANNELS];
    uint64_t all;
};

enum { BY_LINEAR, BY_LEFT, BY_ABOVE, BY_GRADIENT, BLENDED };

/* In sixteenths. They stay 0 for a pixel that was coded as a candidate colour. */
struct errors {
    int32_t parts[BLENDED]; /* absolute */
    uint32_t blend;         /* absolute too, plus ERROR_SIGN if it was negative */
};

#define ERROR_SIGN (UINT32_C(1) << 31)

enum { KEPT_ROWS = 3, ROW_MARGIN = 2 };

/* Row 0 is being coded. Each reaches ROW_MARGIN pixels past both edges. */
struct rows {
    struct shape shape;
    union pixel *pixels[KEPT_ROWS];
    struct errors *errors[KEPT_ROWS]; /* one for each channel of a pixel */
    bool has_errors[KEPT_ROWS];       /* some are left that the next row there may not overwrite */
};

#endif
