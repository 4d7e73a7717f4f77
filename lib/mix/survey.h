/* What an encoder finds out about an image before it chooses its settings. */
#ifndef MIX_SURVEY_H
#define MIX_SURVEY_H

#include "mix/model.h"

enum { VARIANTS = 2 };

/* How many of the image's first rows survey_grid can use. */
uint32_t survey_height(const struct shape *shape);

/* Finds the side of the tiles that these rows repeat, counted from the top left; 0 if none. */
bool survey_grid(const struct shape *shape, const uint16_t *rows, uint8_t *grid);

/* Whether a row belongs to the sample on which settings are tried: an eighth of the image, in
 * four bands that keep to the grid; or all of a small one. */
bool survey_samples(const struct shape *shape, uint8_t grid, uint32_t y);

/* The settings worth trying. */
void survey_variants(const struct shape *shape, uint8_t grid,
                     struct model_settings variants[VARIANTS]);

/* The size by which a variant competes. Guessing with no grid takes up to three times as long to
 * decode as the other variant, if that suits the image at all; so it has to be 3% smaller. */
uint64_t survey_score(const struct model_settings *settings, uint64_t size);

/* Chooses among those by trial, on rows that are all in memory. */
bool survey_choose(const struct shape *shape, const uint16_t *rows,
                   struct model_settings *settings);

#endif
