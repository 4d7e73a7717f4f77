/* The elements of an SVG, on standard output. */
#ifndef ENTPLOT_SHAPES_H
#define ENTPLOT_SHAPES_H

#include "chart.h"

enum { WIDTH = 880, LINE = 20, LETTER = 7, EDGE = 16 }; /* pixels */

extern const char *const svg_colors[MOST_SERIES];

/* `title` may be NULL. */
void svg_begin(int height, const char *title, int left);
bool svg_end(void);

/* The text is cut to `most` letters. The suffix is not cut or escaped. */
void svg_text(double x, double y, const char *attributes, const char *text, int most,
              const char *suffix);
void svg_line(double x0, double y0, double x1, double y1, const char *color);
void svg_box(double x, double y, double width, double height, const char *color);

#endif
