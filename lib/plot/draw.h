/* Drawing a chart on standard output. Both ways choose its scales first. */
#ifndef PLOT_DRAW_H
#define PLOT_DRAW_H

#include "plot/chart.h"

struct screen {
    int columns, rows; /* of the whole chart, and of its plotting area */
    bool unicode, color;
};

/* What the environment and the terminal allow. */
struct screen screen_detect(void);

bool draw_text(struct chart *chart, struct screen screen);
bool draw_svg(struct chart *chart);

/* The width of a user's text in terminal columns. With `write`, also writes it: cut to `most`
 * columns, with '?' for what cannot be shown, and for `markup` with entities. */
struct lettering {
    bool write, unicode, markup;
};

int letter(const char *text, int most, struct lettering how);

#endif
