/* A figure as people read it, by what the name of its column implies. */
#ifndef TABLE_UNITS_H
#define TABLE_UNITS_H

#include "base/number.h"

enum unit { UNIT_NONE, UNIT_SIZE, UNIT_COUNT, UNIT_PERCENT };

struct units {
    enum unit unit;
    bool is_change; /* and so has a plus */
};

enum { FIGURE_SIZE = 96 };

struct units units_of(const char *column);

/* Returns `text`, or the cell itself if that is not a number, could be read in two ways, or needs
 * no change. */
const char *units_format(struct units units, const char *cell, bool decimal_comma,
                         char text[FIGURE_SIZE]);

#endif
