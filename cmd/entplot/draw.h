/* Drawing a chart on standard output. Both ways choose its scales first. */
#ifndef ENTPLOT_DRAW_H
#define ENTPLOT_DRAW_H

#include "chart.h"

struct screen {
    int columns, rows; /* of the whole chart, and of its plotting area */
    bool unicode, color;
};

/* What the environment and the terminal allow. */
struct screen screen_detect(void);

bool draw_text(struct chart *chart, struct screen screen);
bool draw_svg(struct chart *chart);

#endif
