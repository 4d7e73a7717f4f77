#include "shapes.h"

#include <stdio.h>

#include "cli/label.h"
#include "cli/process.h"

/* Okabe and Ito's palette for the colour-blind, less its yellow, and then Paul Tol's muted one. */
const char *const svg_colors[MOST_SERIES] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                             "#e69f00", "#56b4e9", "#777777", "#332288",
                                             "#999933", "#882255", "#44aa99", "#000000"};

void svg_text(double x, double y, const char *attributes, const char *text, int most,
              const char *suffix)
{
    printf("<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    label_write(text, most, LABEL_XML);
    printf("%s</text>\n", suffix);
}

void svg_line(double x0, double y0, double x1, double y1, const char *color)
{
    printf("<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x0, y0, x1, y1, color);
}

void svg_box(double x, double y, double width, double height, const char *color)
{
    printf("<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x, y,
           width, height, color);
}

void svg_begin(int height, const char *title, int left)
{
    printf(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
        "font-family=\"sans-serif\" font-size=\"12\" fill=\"#222222\">\n",
        WIDTH, height, WIDTH, height);
    svg_box(0, 0, WIDTH, height, "#ffffff");
    if (title)
        svg_text(left, EDGE + 10, "font-size=\"15\" font-weight=\"bold\"", title,
                 (WIDTH - left) / 10, "");
}

bool svg_end(void)
{
    puts("</svg>");
    return output_check();
}
