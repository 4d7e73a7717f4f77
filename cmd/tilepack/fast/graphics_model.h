/* What the parts of the graphics coder share. Each part serves both directions: an encoder has the
 * current pixel in its place already, and a decoder puts it there.
 *
 * Colours are those of colors.h. Neighbours are named by compass points. bytecost-formats(5)
 * specifies the model, so no constant can change. */
#ifndef TILEPACK_FAST_GRAPHICS_MODEL_H
#define TILEPACK_FAST_GRAPHICS_MODEL_H

#include "number.h"

enum {
    MARGIN = 4,     /* columns on either side of a row */
    ROWS_ABOVE = 2, /* of zeros, before the first */
    PLACE_BITS = 15,
    SUCCESSOR_BITS = 13,
    TREE_BITS = 14,
    MOST_STREAK = 255,
    VOTES = 13,      /* values of vote() */
    MISMATCHES = 19, /* halves of mismatch() */
    CANDIDATES = 7,
    ATTEMPTS = 6, /* none, one or more rejected; and the same after an exclusion */
    RUN_SIZES = 12,
    RESIDUAL_WEIGHTS = 24,
};

/* An earlier place that has been predicting the pixels, and for how many in a row. */
struct match {
    uint32_t distance, streak;
};

/* The last two colours that came in one context. */
struct successors {
    uint32_t colors[2];
    uint16_t check;
    uint8_t state;
};

struct run_model {
    struct weight whole[RUN_SIZES][7][4]; /* [size][what the match says][rows above, and end] */
    struct weight after[7][16];           /* [what the match says][escapes] */
    struct weight as_match[RUN_SIZES][7];
    struct number_model lengths[RUN_SIZES];
};

struct pixel_model {
    uint32_t places[1 << PLACE_BITS]; /* the latest, by six neighbours */
    struct successors by_two[1 << SUCCESSOR_BITS], by_one[1 << SUCCESSOR_BITS];
    struct weight sure[9][2][4]; /* [streak][ends a run][is N, is W] */
    struct weight by_match[ATTEMPTS][MISMATCHES][8]
                          [4];                         /* [streak, if it is the match's][is N, W] */
    struct weight by_votes[ATTEMPTS][VOTES][VOTES][4]; /* [escapes] */
    struct weight by_shape[ATTEMPTS][16][16];          /* [equal neighbours][is N, W, NE, NW] */
};

struct color_model {
    uint32_t by_green[256][2]; /* the last two colours that escaped with each green */
    uint32_t news;             /* a bit for each escape: whether it was neither of those */
    struct weight tree[256], tree_by_west[1 << TREE_BITS];
    struct weight tree_by_guess[8][16][8];                /* [place][distance][activity] */
    struct weight known[2][8][16], known_by_hue[2][8][8]; /* [activity][news]; [from W][from N] */
    struct weight by_size[4][8][8][RESIDUAL_WEIGHTS];     /* [channel][activity][last miss] */
    struct weight by_signs[4][27][RESIDUAL_WEIGHTS];
};

struct graphics {
    struct ans ans;
    size_t channels, stride;
    uint32_t *history;     /* all pixels, with margins */
    struct match match;    /* the current one */
    struct match *columns; /* the latest in each column */
    uint32_t escapes;      /* a bit for each pixel that had candidates: whether all were wrong */
    struct run_model runs;
    struct pixel_model pixels;
    struct color_model colors;
};

/* Only the high bits are well mixed. */
static inline uint32_t hash_color(uint32_t hash, uint32_t color)
{
    return ((hash << 13 | hash >> 19) + color) * 0x9e3779b1;
}

/* Codes the pixel in column `x`. After a run that ended early, it differs from the one before. */
void graphics_code_pixel(struct graphics *model, uint32_t *pixel, size_t x, bool ends_run);

/* Codes a colour that no candidate had, and returns it. */
uint32_t graphics_code_color(struct graphics *model, const uint32_t *pixel,
                             const uint32_t rejected[CANDIDATES]);

#endif
