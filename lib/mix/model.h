/* The mixed coder for images, a row at a time.
 *
 * A pixel is first guessed whole (guess.c, judge.c): as the next of a run, as what followed a like
 * place elsewhere (match.c), or as what followed these very neighbours (tally.h). If no guess is
 * right, it is spelled out (spell.c) against a prediction (blend.c, linear.c). Every step is a
 * question, to which the contexts give a probability (votes.h) and the entropy coder an answer
 * (ans.c). */
#ifndef MIX_MODEL_H
#define MIX_MODEL_H

#include "image/image.h"
#include "mix/ans.h"

enum { LEAST_MODEL_BITS = 10, MOST_TABLE_BITS = 24, MOST_WINDOW_BITS = 26, GRID_LIMIT = 255 };

struct model_settings {
    bool guesses;        /* without them, as suits a photograph, the rest do not matter */
    uint8_t grid;        /* the side of the tiles that the image is made of, or 0 */
    uint8_t table_bits;  /* of the hash tables */
    uint8_t window_bits; /* of how many pixels back a match may lie */
};

/* What an encoder would use for an image this wide. */
struct model_settings model_defaults(const struct shape *shape, bool guesses, uint8_t grid);

/* Exactly what model_open allocates. It does not depend on the height. */
size_t model_memory(const struct shape *shape, const struct model_settings *settings);

/* free() ends it. */
struct model *model_open(const struct shape *shape, const struct model_settings *settings);

bool model_encode_row(struct model *model, struct ans *ans, const uint16_t *row);
bool model_decode_row(struct model *model, struct ans *ans, uint16_t *row);

#endif
