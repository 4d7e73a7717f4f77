/* The encoder's analysis of an image: its tile grid, and the variants of the model worth trying. */
#ifndef MIX_ANALYZE_H
#define MIX_ANALYZE_H

#include "mix/model.h"

enum { VARIANTS = 2 };

/* How many of the image's first rows analyze_grid can use. */
uint32_t analyze_height(const struct shape *shape);

/* Finds the side of the tiles that these rows repeat, counted from the top left; 0 if none. */
bool analyze_grid(const struct shape *shape, const uint16_t *rows, uint8_t *side);

/* Whether a row belongs to the sample on which settings are tried: an eighth of the image, in
 * four bands that keep to the grid; or all of a small one. */
bool analyze_in_sample(const struct shape *shape, uint8_t grid, uint32_t y);

/* The settings worth trying. */
void analyze_variants(const struct shape *shape, uint8_t grid,
                      struct model_settings variants[VARIANTS]);

/* In 1024ths, how much smaller a variant must be to win against a quicker one. Candidates with no
 * grid take up to three times as long to decode as residuals. */
static inline unsigned analyze_handicap(const struct model_settings *settings)
{
    return settings->candidates && !settings->grid ? 32 : 0;
}

#endif
