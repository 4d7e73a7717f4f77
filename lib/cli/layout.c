#include "cli/layout.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

#include "base/error.h"
#include "base/escape.h"
#include "cli/label.h"
#include "cli/process.h"

enum { WIDEST = 200 }; /* a longer cell is written whole, but does not widen its column */

/* An underscore within a word is only an underscore. */
static bool is_markup(const char *text, const char *at)
{
    return strchr("\\`*[]<>|&~$!", *at) ||
           (*at == '_' &&
            (at == text || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1])));
}

/* A tab and a line end are shown as a table has them. NULL on failure. */
static const char *escaped(struct layout *layout, bool marked, const char *text)
{
    static const char breaks[] = "\t\n\r", letters[] = "tnr";
    bool markdown = layout->form == FORM_MARKDOWN;

    layout->text.size = 0;
    if (!buffer_reserve(&layout->text, 2 * strlen(text) + 3))
        return NULL;
    char *to = layout->text.data;
    if (marked)
        to += sprintf(to, markdown ? "\\*" : "*");
    for (const char *at = text; *at; at++) {
        const char *special = strchr(breaks, *at);

        if (special || (markdown && is_markup(text, at)))
            *to++ = '\\';
        *to++ = *(special ? &letters[special - breaks] : at);
    }
    *to = '\0';
    return layout->text.data;
}

const char *layout_escape(struct layout *layout, const char *text)
{
    return escaped(layout, false, text);
}

static const char *shown(struct layout *layout, size_t place, const char *cell)
{
    char figure[FIGURE_SIZE];

    return escaped(layout, place && layout->mark && strcmp(cell, layout->mark) == 0,
                   units_format(layout->columns[place].units, cell, layout->decimal_comma, figure));
}

static bool widen(struct column *column, const char *text)
{
    int width = text ? label_width(text, INT_MAX, LABEL_UNICODE) : 0;

    column->width = width > WIDEST ? column->width : MAX(column->width, width);
    return text;
}

bool layout_measure(struct layout *layout, char *const *cells)
{
    struct number number;

    for (size_t i = 0; layout->form != FORM_TSV && i < layout->count; i++) {
        struct column *column = &layout->columns[i];

        column->has_text =
            column->has_text || !number_parse(cells[i], layout->decimal_comma, &number);
        if (!widen(column, shown(layout, i, cells[i])))
            return false;
    }
    return true;
}

static void write_padded(const struct layout *layout, size_t place, bool last, const char *text)
{
    const struct column *column = &layout->columns[place];
    bool markdown = layout->form == FORM_MARKDOWN;
    int spare = MAX(column->width - label_width(text, INT_MAX, LABEL_UNICODE), 0);

    printf("%s%*s",
           markdown ? "| "
           : place  ? "  "
                    : "",
           (place || markdown ? 0 : layout->indent) + (column->has_text ? 0 : spare), "");
    label_write(text, INT_MAX, LABEL_UNICODE);
    printf("%*s%s", column->has_text && (markdown || !last) ? spare : 0, "",
           !markdown ? ""
           : last    ? " |"
                     : " ");
}

static void write_tagged(const struct layout *layout, size_t place, const char *text,
                         const char *tag)
{
    printf("<%s style=\"text-align:%s\">", tag, layout->columns[place].has_text ? "left" : "right");
    label_write(text, INT_MAX, LABEL_XML);
    printf("</%s>", tag);
}

/* Without cells, it is the header. In plain text, empty cells at the end leave no spaces. */
static bool write_line(struct layout *layout, char *const *cells)
{
    size_t count = layout->count;

    while (layout->form == FORM_TEXT && cells && count > 1 && !*cells[count - 1])
        count--;
    fputs(layout->form == FORM_HTML ? "<tr>" : "", stdout);
    for (size_t i = 0; i < count; i++) {
        const char *text = cells ? cells[i] : layout->columns[i].heading;

        if (layout->form == FORM_TSV) {
            fputs(i ? "\t" : "", stdout);
            escape_write(stdout, *text || !cells ? text : "NA", output_is_terminal());
        } else if (!(text = cells ? shown(layout, i, text) : layout_escape(layout, text))) {
            return false;
        } else if (layout->form == FORM_HTML) {
            write_tagged(layout, i, text, cells ? "td" : "th");
        } else {
            write_padded(layout, i, i + 1 == count, text);
        }
    }
    puts(layout->form == FORM_HTML ? "</tr>" : "");
    return output_check();
}

static void write_rule(const struct layout *layout)
{
    for (const struct column *column = layout->columns; column < layout->columns + layout->count;
         column++) {
        fputs("|-", stdout);
        for (int i = 0; i < column->width; i++)
            putchar('-');
        putchar(column->has_text ? '-' : ':');
    }
    puts("|");
}

/* A Markdown table must have a header. */
bool layout_begin(struct layout *layout)
{
    bool header = !layout->no_header || layout->form == FORM_MARKDOWN;

    for (size_t i = 0; header && i < layout->count; i++)
        if (!widen(&layout->columns[i], escaped(layout, false, layout->columns[i].heading)))
            return false;
    if (layout->form == FORM_HTML)
        puts("<table>");
    if (header && !write_line(layout, NULL))
        return false;
    if (layout->form == FORM_MARKDOWN)
        write_rule(layout);
    return true;
}

bool layout_write(struct layout *layout, char *const *cells)
{
    return write_line(layout, cells);
}

void layout_end(const struct layout *layout)
{
    if (layout->form == FORM_HTML)
        puts("</table>");
}
