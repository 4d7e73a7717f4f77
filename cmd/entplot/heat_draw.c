/* A heat map in a terminal, and as SVG. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/label.h"
#include "cli/process.h"
#include "heat.h"
#include "shapes.h"

enum { SHADES = 64, LABEL_LETTERS = 24, TALLEST = 900, MOST_CELLS = 200 };

static int shade_of(const struct heat *heat, double value, int shades)
{
    return axis_cell(&heat->scale, value, shades);
}

/* From dark blue through red to pale yellow, ever lighter. */
static unsigned channel_of(int shade, int channel)
{
    static const uint8_t stops[][3] = {
        {12, 10, 52}, {90, 24, 116}, {186, 56, 88}, {246, 138, 22}, {252, 250, 170}};
    size_t last = LENGTH(stops) - 1;
    double place = (double)shade / (SHADES - 1) * (double)last;
    size_t stop = MIN((size_t)place, last - 1);

    return (unsigned)lround(stops[stop][channel] +
                            (place - (double)stop) *
                                (stops[stop + 1][channel] - stops[stop][channel]));
}

static const char *label_at(const struct heat *heat, int direction, size_t number)
{
    return (const char *)interned(&heat->sides[direction].labels, number).bytes;
}

static int widest_label(const struct heat *heat, int direction, enum label_style style)
{
    int widest = 0;

    for (size_t i = 0; i < heat->sides[direction].labels.count; i++)
        widest = MAX(widest, label_width(label_at(heat, direction, i), LABEL_LETTERS, style));
    return widest;
}

static double length_of(const struct heat *heat, int direction)
{
    return heat->sides[direction].to - heat->sides[direction].from;
}

/* In colour a letter shows two cells, one above the other. */
static void put_letter(const struct heat *heat, struct screen screen, double upper, double lower)
{
    static const uint8_t colors[] = {16,  17,  53,  54,  90,  126, 125, 161,
                                     167, 166, 202, 208, 214, 220, 227, 229};
    static const char *const blocks[] = {"·", "░", "▒", "▓", "█"};
    static const char letters[] = ".:-=+*#%@";

    upper = isnan(upper) ? lower : upper;
    lower = isnan(lower) ? upper : lower;
    if (isnan(upper))
        putchar(' ');
    else if (screen.color)
        printf("\033[38;5;%d;48;5;%dm%s\033[0m", colors[shade_of(heat, upper, LENGTH(colors))],
               colors[shade_of(heat, lower, LENGTH(colors))], screen.unicode ? "▀" : " ");
    else if (screen.unicode)
        fputs(blocks[shade_of(heat, (upper + lower) / 2, LENGTH(blocks))], stdout);
    else
        putchar(letters[shade_of(heat, (upper + lower) / 2, sizeof letters - 1)]);
}

static void put_footer(const struct heat *heat, struct screen screen, int margin, int columns,
                       enum label_style style)
{
    enum { KEY = 16 };
    size_t count = heat->sides[ACROSS].labels.count;
    char text[TICK_SIZE];
    int written = 0;

    for (size_t i = 0; i < count; i++) {
        int start = margin + (int)(i * (size_t)columns / count);

        if (start >= written + (written > 0) &&
            start + label_width(label_at(heat, ACROSS, i), LABEL_LETTERS, style) <=
                screen.columns) {
            written += printf("%*s", start - written, "");
            written += label_write(label_at(heat, ACROSS, i), LABEL_LETTERS, style);
        }
    }
    printf("%s%s ", count ? "\n" : "", axis_value(&heat->scale, heat->scale.from, text));
    for (int i = 0; i < KEY; i++)
        put_letter(heat, screen,
                   heat->scale.from + (i + 0.5) / KEY * (heat->scale.to - heat->scale.from), NAN);
    printf(" %s ", axis_value(&heat->scale, heat->scale.to, text));
    label_write(heat->z, LABEL_LETTERS, style);
    puts(heat->scale.unit);
}

/* An image keeps its proportions, with letters twice as high as they are wide. */
bool heat_draw_text(const struct heat *heat, struct screen screen)
{
    enum label_style style = screen.unicode ? LABEL_UNICODE : LABEL_ASCII;
    size_t across = heat->sides[ACROSS].labels.count, down = heat->sides[DOWN].labels.count;
    int margin = heat->rectangles ? 0 : widest_label(heat, DOWN, style) + 1,
        columns = MAX(screen.columns - margin, 4);
    double aspect = length_of(heat, DOWN) / length_of(heat, ACROSS) / 2;
    int lines =
        (int)fmax(fmin(heat->rectangles ? round(columns * aspect) : (double)down, screen.rows), 1);

    if (heat->rectangles)
        columns = (int)fmax(fmin(round(lines / aspect), columns), 1);
    else if (across <= (size_t)columns)
        columns = (int)across * MIN(columns / (int)across, widest_label(heat, ACROSS, style) + 2);
    double *cells = heat_raster(heat, columns, 2 * lines);
    if (!cells)
        return false;
    if (heat->title) {
        label_write(heat->title, screen.columns, style);
        putchar('\n');
    }
    for (int line = 0; line < lines; line++) {
        if (margin)
            printf("%*s",
                   margin - label_write(label_at(heat, DOWN, (size_t)line * down / (size_t)lines),
                                        LABEL_LETTERS, style),
                   "");
        for (int x = 0; x < columns; x++)
            put_letter(heat, screen, cells[2 * line * columns + x],
                       cells[(2 * line + 1) * columns + x]);
        putchar('\n');
    }
    free(cells);
    put_footer(heat, screen, margin, columns, style);
    return output_check();
}

static void put_shade(double x, double y, double width, double height, int shade)
{
    char color[32];

    snprintf(color, sizeof color, "#%02x%02x%02x", channel_of(shade, 0), channel_of(shade, 1),
             channel_of(shade, 2));
    svg_box(x, y, width + 0.3, height + 0.3, color); /* the overlap hides the seams */
}

struct area {
    double left, top, width, height;
};

/* Many patches are drawn through a raster, which bounds the size of the file. */
static bool put_patches(const struct heat *heat, struct area area)
{
    const struct patch *patches = heat->patches.data;
    size_t count = heat->patches.size / sizeof *patches;
    double across = area.width / length_of(heat, ACROSS),
           down = area.height / length_of(heat, DOWN);
    int columns = MAX((int)area.width * MOST_CELLS / WIDTH, 1),
        rows = MAX((int)area.height * MOST_CELLS / WIDTH, 1);

    if (count <= (size_t)MOST_CELLS * MOST_CELLS) {
        for (const struct patch *patch = patches; patch < patches + count; patch++)
            put_shade(area.left + (patch->start[ACROSS] - heat->sides[ACROSS].from) * across,
                      area.top + (patch->start[DOWN] - heat->sides[DOWN].from) * down,
                      patch->size[ACROSS] * across, patch->size[DOWN] * down,
                      shade_of(heat, patch->value, SHADES));
        return true;
    }
    double *cells = heat_raster(heat, columns, rows);
    for (int y = 0; cells && y < rows; y++)
        for (int x = 0; x < columns; x++)
            if (!isnan(cells[y * columns + x]))
                put_shade(area.left + x * area.width / columns, area.top + y * area.height / rows,
                          area.width / columns, area.height / rows,
                          shade_of(heat, cells[y * columns + x], SHADES));
    free(cells);
    return cells;
}

static void put_labels(const struct heat *heat, struct area area)
{
    size_t across = heat->sides[ACROSS].labels.count, down = heat->sides[DOWN].labels.count;
    double wide = LETTER * (widest_label(heat, ACROSS, LABEL_XML) + 2);

    for (size_t i = 0; i < across; i += (size_t)ceil(wide * (double)across / area.width))
        svg_text(area.left + ((double)i + 0.5) * area.width / (double)across,
                 area.top + area.height + 16, "text-anchor=\"middle\"", label_at(heat, ACROSS, i),
                 LABEL_LETTERS, "");
    for (size_t i = 0; i < down; i += (size_t)ceil(14 * (double)down / area.height))
        svg_text(area.left - 6, area.top + ((double)i + 0.5) * area.height / (double)down + 4,
                 "text-anchor=\"end\"", label_at(heat, DOWN, i), LABEL_LETTERS, "");
}

static void put_key(const struct heat *heat, double left, double top)
{
    enum { KEY = 448 };
    char text[TICK_SIZE];

    for (int shade = 0; shade < SHADES; shade++)
        put_shade(left + shade * (double)KEY / SHADES, top, (double)KEY / SHADES, 12, shade);
    for (int i = 0; i <= axis_steps(&heat->scale); i++)
        svg_text(left + KEY * axis_share(&heat->scale, axis_tick(&heat->scale, i)), top + 28,
                 "text-anchor=\"middle\"",
                 axis_label(&heat->scale, axis_tick(&heat->scale, i), text), TICK_SIZE, "");
    svg_text(left + KEY + 10, top + 10, "", heat->z, LABEL_LETTERS, heat->scale.unit);
}

bool heat_draw_svg(const struct heat *heat)
{
    struct area area = {EDGE + LETTER * widest_label(heat, DOWN, LABEL_XML),
                        .top = EDGE + (heat->title ? LINE + 8 : 0)};
    double aspect = length_of(heat, DOWN) / length_of(heat, ACROSS);

    area.width = WIDTH - EDGE - area.left;
    area.height = fmax(
        fmin(heat->rectangles ? area.width * aspect : LINE * length_of(heat, DOWN), TALLEST), 1);
    if (heat->rectangles)
        area.width = fmax(fmin(area.width, area.height / aspect), 1);
    double key = area.top + area.height + (heat->rectangles ? 12 : 32);
    svg_begin((int)key + 2 * LINE, heat->title, (int)area.left);
    if (!put_patches(heat, area))
        return false;
    put_labels(heat, area);
    put_key(heat, area.left, key);
    return svg_end();
}
