/* Insets: photographs within graphics, as on a web page or behind a window. Under the photo coder
 * they take a tenth of the time, and are smaller. */
#ifndef TILEPACK_FAST_INSETS_H
#define TILEPACK_FAST_INSETS_H

#include "band.h"

enum { MOST_INSETS = 16 };

struct rectangle {
    uint32_t x, y, width, height;
};

struct insets {
    size_t count;
    struct rectangle items[MOST_INSETS]; /* they may overlap, and then the later one counts */
};

/* The band has 8 bits or fewer. */
bool insets_find(struct insets *insets, const struct band *band);

/* A band of the rectangle's size at `stored`, which this does not fill. */
struct band inset_band(const struct band *whole, struct rectangle place, uint8_t *stored);

void inset_copy_out(const struct band *whole, struct rectangle place, const struct band *inset);
void inset_copy_in(const struct band *whole, struct rectangle place, const struct band *inset);

/* Fills the rectangle with its first colour, so that it costs next to nothing as graphics. */
void inset_blank(const struct band *whole, struct rectangle place);

#endif
