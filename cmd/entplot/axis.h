/* A scale with round ticks. */
#ifndef ENTPLOT_AXIS_H
#define ENTPLOT_AXIS_H

#include <stdbool.h>

enum { TICK_SIZE = 48 };

struct axis {
    const char *title;
    const char *unit; /* for the title: " (bits per byte)", or "" */
    double from, to, step;
    bool bytes; /* the ticks are powers of two, in KiB, MiB and so on */
    bool log;   /* all its numbers are the logarithms of values, to base 10 */
};

/* The name of the `column` tells sizes and entropies from other numbers. With `round_ends` the
 * axis starts and ends at a tick. There are at most about `ticks` steps. */
struct axis axis_make(const char *title, const char *column, double least, double most, int ticks,
                      bool round_ends);

/* The same for the logarithms `least` and `most`. It runs from one power to another. */
struct axis axis_make_log(const char *title, const char *column, double least, double most,
                          int ticks);

/* Where a bar starts. */
static inline double axis_origin(const struct axis *axis)
{
    return axis->log ? axis->from : 0;
}

/* Ticks are numbered from 0 to axis_steps, inclusive. */
int axis_steps(const struct axis *axis);
double axis_tick(const struct axis *axis, int number);
const char *axis_label(const struct axis *axis, double tick, char text[TICK_SIZE]);

/* A value between the ticks, to the precision that a bar's label needs. */
const char *axis_value(const struct axis *axis, double value, char text[TICK_SIZE]);

/* From 0 at the start to 1 at the end. */
double axis_share(const struct axis *axis, double value);

/* Of so many cells along the axis: the one that holds the value, and the nearest edge. */
int axis_cell(const struct axis *axis, double value, int cells);
int axis_edge(const struct axis *axis, double value, int cells);

#endif
