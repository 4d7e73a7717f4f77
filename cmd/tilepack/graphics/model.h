/* What the parts of the graphics coder share. Each part serves both directions: an encoder has the
 * current pixel in its place already, and a decoder puts it there.
 *
 * Colours are those of colors.h. Neighbours are named by compass points. bytecost-formats(5)
 * specifies the model, so no constant can change. */
#ifndef TILEPACK_FAST_GRAPHICS_MODEL_H
#define TILEPACK_FAST_GRAPHICS_MODEL_H

#include "tilepack/fast/colors.h"
#include "tilepack/fast/number.h"

enum {
    MARGIN = 4,     /* columns on either side of a row */
    ROWS_ABOVE = 2, /* of zeros, before the first */
    PLACE_BITS = 15,
    SUCCESSOR_BITS = 13,
    TREE_BITS = 14,
    MOST_STREAK = 255,
    VOTES = 13,      /* values of vote() */
    MISMATCHES = 19, /* halves of mismatch() */
    CANDIDATES = 7,  /* colours that are tried; a pixel that is none of them is an escape */
    ATTEMPTS = 6,    /* none, one or more rejected; and the same after an exclusion */
    RUN_SIZES = 12,  /* bit lengths of a span */
    HINT_KINDS = 7,  /* none; or three streaks, for a match whose run ends early or does not */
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
    /* [size][kind of hint][the colour is two rows up too; the span reaches the stretch's end] */
    struct weight whole[RUN_SIZES][HINT_KINDS][4];
    struct weight after[HINT_KINDS][16]; /* [kind of hint][the last four escapes] */
    struct weight as_match[RUN_SIZES][HINT_KINDS];
    struct number_model lengths[RUN_SIZES];
};

/* An index such as [is N, W] has a bit for each neighbour that has the candidate's colour. */
struct pixel_model {
    uint32_t places[1 << PLACE_BITS]; /* the latest in the history, by a hash of six neighbours */
    struct successors by_two[1 << SUCCESSOR_BITS]; /* by W and N */
    struct successors by_one[1 << SUCCESSOR_BITS]; /* by W */

    /* [bit length of the streak][ends a run][is N, W] */
    struct weight exact[9][2][4];
    /* [attempt][mismatch][the streak, if the candidate is the match's][is N, W] */
    struct weight by_match[ATTEMPTS][MISMATCHES][8][4];
    /* [attempt][vote of by_two][vote of by_one][the last two escapes] */
    struct weight by_votes[ATTEMPTS][VOTES][VOTES][4];
    /* [attempt][which neighbours are equal][is N, W, NE, NW] */
    struct weight by_shape[ATTEMPTS][16][16];
};

/* An activity, a distance or a miss is an index by its bit length. */
struct color_model {
    uint32_t by_green[256][2]; /* a colour cache: the last two that escaped with each green */
    uint32_t new_colors;       /* a bit for each escape: whether the cache missed */

    struct weight tree[256];                    /* [the bits of green so far] */
    struct weight tree_by_west[1 << TREE_BITS]; /* [those, hashed with W] */
    struct weight tree_by_guess[8][16][8];      /* [bit][signed distance from MED][activity] */
    struct weight known[2][8][16];              /* [entry][activity][the last four new_colors] */
    struct weight known_by_hue[2][8][8];        /* [entry][distance from W][from N] */

    struct weight by_size[MOST_CHANNELS][8][8][RESIDUAL_WEIGHTS]; /* [][activity][last miss][] */
    struct weight by_signs[MOST_CHANNELS][27][RESIDUAL_WEIGHTS];  /* [][two slopes, last miss][] */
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

/* Codes the pixel in column `x`. After a run that ended early, it differs from the one before. */
void graphics_code_pixel(struct graphics *model, uint32_t *pixel, size_t x, bool ends_run);

/* Codes a colour that no candidate had, and returns it. */
uint32_t graphics_code_color(struct graphics *model, const uint32_t *pixel,
                             const uint32_t rejected[CANDIDATES]);

#endif
