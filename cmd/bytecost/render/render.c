/* What the three renderers share. */
#include "render.h"

#include <limits.h>

#include "base/text.h"
#include "bytecost/run/job.h"
#include "cli/label.h"

/* But for the page, a longer name loses its middle. */
enum { LONGEST_NAME = 72, KEPT_START = 28, KEPT_END = 40 };

const struct renderer *renderer = &text_renderer;

void render_text(const char *text)
{
    struct layout layout = {.form = renderer->form};

    need((text = layout_escape(&layout, text)));
    label_write(text, INT_MAX, renderer->form == FORM_HTML ? LABEL_XML : LABEL_UNICODE);
    buffer_free(&layout.text);
}

static const char *shortened(const char *text)
{
    size_t length = strlen(text), start = KEPT_START, end = length - KEPT_END;

    if (length <= LONGEST_NAME || renderer->form == FORM_HTML)
        return text;
    while (start && (text[start] & 0xc0) == 0x80)
        start--;
    while ((text[end] & 0xc0) == 0x80)
        end++;
    return keep_text("%.*s...%s", (int)start, text, text + end);
}

/* A figure that does not apply is left blank. */
static char **shown_cells(const struct rows *rows, size_t row, const struct strings *names)
{
    const char **cells = keep_zeroed(names->count, sizeof *cells);

    for (size_t i = 0; i < names->count; i++) {
        bool is_name = strcmp(names->items[i], "part") == 0 || strcmp(names->items[i], "name") == 0;
        const char *text = (is_name ? cell_name : cell)(rows, row, names->items[i]);

        cells[i] = text ? shortened(text) : "";
    }
    return (char **)cells;
}

static bool has_cells(const struct rows *rows, const char *column)
{
    for (size_t i = 0; i < rows->count; i++)
        if (cell(rows, i, column))
            return true;
    return false;
}

void render_table(const struct rows *rows, const char *columns)
{
    struct strings *wanted = list_create(), *names = list_create();
    struct layout layout = {.form = renderer->form, .indent = 2};

    if (!rows->count)
        return;
    need(strings_split(wanted, keep_text("%s", columns), ','));
    layout.columns = keep_zeroed(wanted->count, sizeof *layout.columns);
    for (size_t i = 0; i < wanted->count; i++) {
        char *name = wanted->items[i], *equals = strchr(name, '=');

        if (equals)
            *equals = '\0';
        if (i && !has_cells(rows, name))
            continue;
        list_add(names, name);
        layout.columns[layout.count++] = (struct column){
            .heading = equals ? equals + 1 : name,
            .units = strcmp(name, "offset") == 0 ? units_of("bytes") : units_of(name),
        };
    }
    for (size_t i = 0; i < rows->count; i++)
        need(layout_measure(&layout, shown_cells(rows, i, names)));
    fputs(renderer->before_table, stdout);
    bool good = layout_begin(&layout);
    for (size_t i = 0; good && i < rows->count; i++)
        good = layout_write(&layout, shown_cells(rows, i, names));
    layout_end(&layout);
    fputs(renderer->after_table, stdout);
    buffer_free(&layout.text);
    need(good);
}

void render_plot(const struct rows *rows, const char *options)
{
    struct job *job =
        job_start(rows, join(join("entplot", " ", renderer->plot_options()), " ", options));

    if (!job_check(job))
        return;
    size_t size = (size_t)job->printed->size;
    char *plot = keep_zeroed(size + 1, 1);
    need(source_read_all(job->printed, 0, plot, size));
    printf("%s%s%s", renderer->before_plot, plot, renderer->after_plot);
}

static const char *figure_text(const char *column, uint64_t figure)
{
    char text[FIGURE_SIZE];

    return keep_text("%s", units_format(units_of(column), count_cell(figure), false, text));
}

const char *size_text(uint64_t size)
{
    return figure_text("bytes", size);
}

const char *count_text(uint64_t count)
{
    return figure_text("values", count);
}
