/* A quick guess at how far a piece will pack, from its entropy and its repeats. */
#ifndef CODEC_GUESS_H
#define CODEC_GUESS_H

#include "codec/pieces.h"

enum { STRATA = 8 * 4 * 5 * 2, GUESS_BLOCK = 64 << 10 };

/* Sizes are shares of the piece. */
struct guess {
    double packed;
    size_t stratum; /* pieces of one stratum are alike in all that was measured */
    double spread;  /* how much such pieces may still differ in what they pack to */
    double drift;   /* what one code for all of it costs more than a code for each 16K */
};

/* How unlike the pieces of two strata are; 0 only for one and the same. */
size_t strata_distance(size_t first, size_t second);

/* The piece's size is a multiple of GUESS_BLOCK. */
struct guess guess_piece(const struct piece *piece);

#endif
