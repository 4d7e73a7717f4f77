/* The elements of a report, as plain text, Markdown or one HTML page, on standard output. Whatever
 * is passed here is text, and stays text. */
#ifndef BYTECOST_RENDER_H
#define BYTECOST_RENDER_H

#include "bytecost/run/rows.h"
#include "cli/layout.h"

struct renderer {
    enum form form;
    void (*begin)(const char *title), (*end)(void); /* optional */

    /* One of an operand's first lines. `subject` and `command` may be NULL. */
    void (*lead)(const char *subject, const char *text, const char *command);
    void (*separator)(void); /* between operands */
    void (*heading)(const char *text);
    void (*sentence)(const char *text);
    void (*command)(const char *text);

    /* Around a table, and around a plot. */
    const char *before_table, *after_table, *before_plot, *after_plot;
    const char *(*plot_options)(void);

    /* Optional. What comes between these is hidden until the reader opens it. */
    void (*fold)(const char *summary), (*unfold)(void);
};

extern const struct renderer text_renderer, markdown_renderer, html_renderer;

/* The one in use. */
extern const struct renderer *renderer;

/* For the renderers: writes text so that it cannot pass for markup. */
void render_text(const char *text);

/* `columns` are as for tabfmt -c. A table without rows is left out, as is a column without cells.
 */
void render_table(const struct rows *rows, const char *columns);

/* `options` are those of entplot. */
void render_plot(const struct rows *rows, const char *options);

/* A figure as the tables show it. */
const char *size_text(uint64_t size);
const char *count_text(uint64_t count);

#endif
