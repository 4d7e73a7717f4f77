/* Reversible colour transforms, modulo maxval + 1. Grey and alpha are left as they are. */
#ifndef IMAGE_COLOR_H
#define IMAGE_COLOR_H

#include "image/image.h"

#define COLOR_NAMES "none|subgreen|ycocg"

enum color { COLOR_NONE, COLOR_SUBGREEN, COLOR_YCOCG };

void color_apply(enum color color, const struct shape *shape, uint16_t *row);
void color_undo(enum color color, const struct shape *shape, uint16_t *row);

#endif
