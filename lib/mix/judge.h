/* The votes on one guess at a pixel: what each tally, each match and the neighbours say of it. */
#ifndef MIX_JUDGE_H
#define MIX_JUDGE_H

#include "mix/canvas.h"
#include "mix/match.h"
#include "mix/tally.h"

/* The tallies, by their contexts. */
enum { OF_TILE, OF_TWELVE, OF_FOUR, OF_ROW, OF_COLUMN, OF_WEST, OF_NORTH, TALLIES };

enum { JUDGES = TALLIES + MATCHES + 3 };

/* Zeroed, it knows nothing. judge.c shows what each index is. */
struct jury {
    struct vote tallies[TALLIES][12][12][4][2];
    struct vote matches[MATCHES][16][3][2][4][2];
    struct vote agreement[1 << MATCHES][8][4];
    struct vote likeness[64][8][4];
    struct vote slope[10][10][4][8];
    uint32_t luck; /* how often some guess has been right of late, out of 256 */
};

/* What has been looked up for one pixel. */
struct clues {
    const uint32_t *now; /* in the history of colours */
    const struct canvas *canvas;
    size_t x;
    struct tally *tallies[TALLIES];
    struct match matches[MATCHES];
    size_t likest;

    uint32_t rests[TALLIES]; /* each tally's count of the colours not yet guessed */
    bool spent[MATCHES];     /* the match has no colour, or that has been guessed */
};

/* Call once the tallies and matches are there. `wrong` is the colour of a failed run, or NULL. */
void judge_start(struct clues *clues, const uint32_t *wrong);

/* Finds the votes on a guess that follows `tries` wrong ones, and strikes it from the clues. */
void judge_guess(struct jury *jury, struct clues *clues, uint32_t color, union pixel pixel,
                 size_t tries, struct vote *votes[JUDGES]);

static inline void judge_finish(struct jury *jury, bool found)
{
    jury->luck += (found ? 31 : 0) - jury->luck / 8;
}

#endif
