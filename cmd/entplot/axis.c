#include "axis.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"

#define SLACK 1e-9 /* keeps a value that is a tick, but for rounding, on that tick */

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool is_size(const char *column)
{
    static const char *const ends[] = {"offset",  "offset_b", "bytes", "bytes_b", "packed",
                                       "size",    "_mem",     "slack", "saving",  "overhead",
                                       "payload", "separate", "joint", "stored",  "duplicate"};

    for (size_t i = 0; i < LENGTH(ends); i++)
        if (ends_with(column, ends[i]))
            return true;
    return false;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least))), factor = least / power * (1 - SLACK);

    return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

struct axis axis_make(const char *title, const char *column, double least, double most, int ticks,
                      bool round_ends)
{
    struct axis axis = {title, "", least, most, .bytes = is_size(column)};

    /* Entropies get their whole range, so that two charts compare. */
    if (ends_with(column, "entropy") && least >= 0 && most <= 8)
        return (struct axis){title, " (bits)", .to = 8,
                             .step = ticks >= 8   ? 1
                                     : ticks >= 4 ? 2
                                                  : 4};
    if (axis.to - axis.from <= fabs(axis.to) * SLACK + 1e-300) {
        double margin = fmax(fabs(axis.to) / 8, 1);

        axis.from -= axis.from != 0 ? margin : 0;
        axis.to += margin;
    }
    double least_step = (axis.to - axis.from) / MAX(ticks, 1);
    axis.bytes = axis.bytes && least_step >= 1;
    axis.step = axis.bytes ? exp2(ceil(log2(least_step))) : round_step(least_step);
    if (round_ends) {
        axis.from = floor(axis.from / axis.step + SLACK) * axis.step;
        axis.to = ceil(axis.to / axis.step - SLACK) * axis.step;
    }
    return axis;
}

struct axis axis_make_log(const char *title, const char *column, double least, double most,
                          int ticks)
{
    bool bytes = is_size(column) && least >= 0;
    double power = bytes ? log10(2) : 1,
           step = power * fmax(ceil((most - least) / power / MAX(ticks - 1, 1)), 1);
    double from = floor(least / step + SLACK) * step;

    return (struct axis){
        title, " (log scale)", from,       fmax(ceil(most / step - SLACK) * step, from + step),
        step,  bytes,          .log = true};
}

static double first_tick(const struct axis *axis)
{
    return ceil(axis->from / axis->step - SLACK);
}

int axis_steps(const struct axis *axis)
{
    return (int)(floor(axis->to / axis->step + SLACK) - first_tick(axis));
}

double axis_tick(const struct axis *axis, int number)
{
    return (first_tick(axis) + number) * axis->step + 0.0;
}

/* In the largest unit that `reach` fills and that `grain` is at least a quarter of. */
static const char *size_label(double value, double reach, double grain, int digits,
                              char text[TICK_SIZE])
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    double scale = 1;

    for (; unit + 1 < LENGTH(units) && reach >= 1024 * scale && grain >= 256 * scale; unit++)
        scale *= 1024;
    snprintf(text, TICK_SIZE, value != 0 ? "%.*g %s" : "%.*g", digits, value / scale, units[unit]);
    return text;
}

const char *axis_label(const struct axis *axis, double tick, char text[TICK_SIZE])
{
    if (axis->log)
        return axis_value(axis, tick, text);

    /* All in one unit, but for a last tick such as 1 GiB after 896 MiB. */
    if (axis->bytes && tick == axis->to && tick == exp2(10 * floor(log2(fmax(tick, 1)) / 10)))
        return axis_value(axis, tick, text);
    if (axis->bytes)
        return size_label(tick, fmax(-axis->from, axis->to), axis->step, 12, text);
    snprintf(text, TICK_SIZE, "%.12g", tick);
    return text;
}

const char *axis_value(const struct axis *axis, double value, char text[TICK_SIZE])
{
    if (axis->log)
        value = pow(10, value) * (1 + 1e-12); /* so that 1 KiB does not come back as 1024 B */
    if (axis->bytes)
        return size_label(value, fabs(value), INFINITY, 4, text);
    snprintf(text, TICK_SIZE, "%.8g", value);
    return text;
}

double axis_share(const struct axis *axis, double value)
{
    return fmin(fmax((value - axis->from) / (axis->to - axis->from), 0), 1);
}

int axis_cell(const struct axis *axis, double value, int cells)
{
    int cell = (int)(axis_share(axis, value) * cells + SLACK);

    return MIN(cell, cells - 1);
}

int axis_edge(const struct axis *axis, double value, int cells)
{
    return (int)lround(axis_share(axis, value) * cells);
}
