/* Writing a grid of cells in one of the forms. */
#ifndef CLI_LAYOUT_H
#define CLI_LAYOUT_H

#include "base/buffer.h"
#include "table/units.h"

enum form { FORM_TEXT, FORM_MARKDOWN, FORM_HTML, FORM_TSV };

struct column {
    const char *heading;
    struct units units;
    int width;
    bool has_text; /* and not only numbers, so that it is set flush left */
};

/* Each row is given twice: first all to layout_measure, and then all to layout_write. */
struct layout {
    enum form form;
    bool no_header;
    int indent;         /* of plain text */
    bool decimal_comma; /* in the current row */
    struct column *columns;
    size_t count;
    const char *mark; /* a cell of the current row that gets a star, as do its equals; or NULL */
    struct buffer text;
};

/* Returns the text as a cell shows it, valid until the next call; NULL on failure. It still has to
 * go through label_write. */
const char *layout_escape(struct layout *layout, const char *text);

bool layout_measure(struct layout *layout, char *const *cells);
bool layout_begin(struct layout *layout);
bool layout_write(struct layout *layout, char *const *cells);
void layout_end(const struct layout *layout);

#endif
