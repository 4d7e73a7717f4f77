/* The context-mixing image model, a row at a time.
 *
 * A pixel is first compared with candidate colours (candidates.c): that of a run, those of earlier
 * matches (match.c), and those seen in the same context (color_stats.h). If it is none of them,
 * each sample is predicted (blend.h, least_squares.c) and its residual binarized (residual.c).
 * Every binary decision gets its probability by logistic mixing (logistic.h), and is coded with
 * rANS (ans.c). */
#ifndef MIX_MODEL_H
#define MIX_MODEL_H

#include "image/image.h"
#include "mix/ans.h"

enum { LEAST_MODEL_BITS = 10, MOST_TABLE_BITS = 24, MOST_WINDOW_BITS = 26 };

struct model_settings {
    bool candidates;     /* false: residuals only, and the next three are unused */
    uint8_t grid;        /* the side of the tiles that the image is made of, or 0 */
    uint8_t table_bits;  /* of the hash tables */
    uint8_t window_bits; /* of how many pixels back a match may lie */
    bool quick;          /* without candidates: fewer predictors and contexts */
};

/* What an encoder would use for an image this wide. */
struct model_settings model_defaults(const struct shape *shape, bool candidates, uint8_t grid);

/* Exactly what model_open allocates. It does not depend on the height. */
size_t model_memory(const struct shape *shape, const struct model_settings *settings);

/* free() ends it. */
struct model *model_open(const struct shape *shape, const struct model_settings *settings);

bool model_encode_row(struct model *model, struct ans *ans, const uint16_t *row);
bool model_decode_row(struct model *model, struct ans *ans, uint16_t *row);

#endif
