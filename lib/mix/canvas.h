/* The three rows that prediction looks at: their pixels, and how wrong the predictions were. */
#ifndef MIX_CANVAS_H
#define MIX_CANVAS_H

#include "image/image.h"

/* The channels in the order of coding: green, red, blue, alpha; or grey, alpha. The rest are 0. */
union pixel {
    uint16_t samples[MOST_CHANNELS];
    uint64_t all;
};

enum { BY_LINEAR, BY_LEFT, BY_ABOVE, BY_GRADIENT, BLENDED };

/* In sixteenths. They stay 0 for a pixel that was guessed whole. */
struct errors {
    uint32_t parts[BLENDED]; /* absolute */
    int32_t blend;
};

enum { CANVAS_ROWS = 3, CANVAS_MARGIN = 2 };

/* Row 0 is being coded. Each reaches CANVAS_MARGIN pixels past both edges. */
struct canvas {
    struct shape shape;
    union pixel *pixels[CANVAS_ROWS];
    struct errors *errors[CANVAS_ROWS]; /* one for each channel of a pixel */
    bool erred[CANVAS_ROWS];            /* the row's errors are not all 0 */
};

#endif
