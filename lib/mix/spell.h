/* A pixel spelled out, channel by channel, as steps away from each sample's prediction. */
#ifndef MIX_SPELL_H
#define MIX_SPELL_H

#include "mix/canvas.h"
#include "mix/linear.h"
#include "mix/votes.h"

enum { PLACES = 32, SEEN_BITS = 14, MOST_GUESSES = 12 };

/* On which side of the prediction? Past this bucket? In the far half of what is left? */
enum question { ASK_SIDE, ASK_FURTHER, ASK_HALF, QUESTIONS };

/* The votes on one channel. The last index is the question's place; spell.c shows the others. */
struct panel {
    struct vote noise[24][5][4][PLACES];
    struct vote channels[60][16][PLACES];
    struct vote beside[11][11][8][PLACES];
    struct vote shape[9][9][9][PLACES];
    struct vote brightness[16][16][2][PLACES];
    struct vote seen[QUESTIONS][16][16];
};

/* Zeroed, it knows nothing. */
struct speller {
    struct panel panels[MOST_CHANNELS];
    struct linear linears[MOST_CHANNELS];

    /* The values that a channel has had, by the values of the channels before it. */
    uint64_t seen[1 << SEEN_BITS][256 / 64];
};

/* What the pixel is known not to be. */
struct refused {
    size_t count;
    union pixel pixels[MOST_GUESSES];
};

/* Codes the canvas's pixel at `x`. `refused` is NULL in a model that makes no guesses. */
void spell_pixel(struct speller *speller, struct ans *ans, struct canvas *canvas, size_t x,
                 const struct refused *refused);

#endif
