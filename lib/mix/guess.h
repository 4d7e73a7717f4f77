/* Pixels guessed whole, from the colours that have stood in such places before.
 *
 * A colour is 32 bits: the pixel itself where it fits, and else its place in a cache. */
#ifndef MIX_GUESS_H
#define MIX_GUESS_H

#include "mix/judge.h"
#include "mix/spell.h"

enum { CACHE_BITS = 18 };

/* The pointers are for the model to set, to zeroed memory. */
struct guesser {
    struct matcher matcher;
    struct tally *tallies;
    uint32_t table_bits;
    union pixel *cache; /* NULL if a pixel fits a colour */
    uint32_t sample_bits;

    uint32_t grid; /* the side of the image's own tiles, or 0 */
    uint32_t grid_row;
    uint64_t *prefixes; /* for each tile across, a hash of its pixels so far */

    uint32_t run; /* how many pixels the run layer has just had right */
    struct vote tile_runs[8][8][16], level_runs[8][16];
    struct jury jury;
};

/* Codes the canvas's row, and spells out the pixels that no guess gets. */
void guess_row(struct guesser *guesser, struct speller *speller, struct ans *ans,
               struct canvas *canvas);

#endif
