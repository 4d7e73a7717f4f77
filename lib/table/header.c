#include "table/header.h"

#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "table/sizes.h"

/* How far down the header may be, in lines with content, and in bytes of text. */
enum { SEARCH_LINES = 100, SEARCH_BYTES = 4 * LINE_LIMIT };

struct search {
    struct lines *lines;
    const struct strings *needed;
    struct buffer *ahead;
    uint64_t lines_read;
    struct header content[SEARCH_LINES + 1];
    size_t count;
    struct buffer scratch;
    struct strings cells;
    bool failed;
};

bool header_ignores(const char *line)
{
    return !line[strspn(line, " \t,;\"")] || strncmp(line, "```", 3) == 0 ||
           (!line[strspn(line, " \t-=+")] && strstr(line, "---"));
}

const char *header_lacks(struct strings *cells, const struct strings *needed)
{
    for (size_t i = 0; i < cells->count; i++)
        cells->items[i] = cells_trim(cells->items[i]);
    for (size_t i = 0; i < needed->count; i++)
        if (strings_find(cells, needed->items[i]) < 0)
            return needed->items[i];
    return NULL;
}

bool header_has_no_numbers(const struct strings *cells)
{
    struct number number;
    uint64_t size;

    for (size_t i = 0; i < cells->count; i++)
        if (isdigit((unsigned char)cells->items[i][0]) &&
            (number_parse(cells->items[i], false, &number) ||
             number_parse(cells->items[i], true, &number) ||
             number_parse_size(cells->items[i], &size)))
            return false;
    return true;
}

/* A first column may itself be named "#". */
static bool is_comment(const char *line)
{
    return line[0] == '#' && (!line[1] || !strchr("\t,;", line[1]));
}

/* The text of a line with content, reading on as far as needed; NULL past the last. */
static const char *content(struct search *search, size_t index)
{
    while (search->count <= index) {
        struct header line = {.offset = search->ahead->size, .lines_before = search->lines_read++};

        if (search->failed || line.offset > SEARCH_BYTES || index > SEARCH_LINES)
            return NULL;
        if (!lines_next(search->lines, search->ahead)) {
            search->failed = search->lines->failed;
            return NULL;
        }
        const char *text = (char *)search->ahead->data + line.offset;
        if (!header_ignores(text) &&
            (!is_comment(text) || (!line.lines_before && strchr(text, '\t'))))
            search->content[search->count++] = line;
    }
    return (char *)search->ahead->data + search->content[index].offset;
}

/* Splits a copy of a line into search->cells and counts them, less empty ones at the end. A line
 * with a tab has no cells in the other dialects. */
static size_t split(struct search *search, size_t index, enum dialect dialect)
{
    const char *line = content(search, index);
    struct strings *cells = &search->cells;

    search->scratch.size = cells->count = 0;
    if (!line || (dialect > DIALECT_QUOTED_TABS && strchr(line, '\t')))
        return 0;
    if (!buffer_append(&search->scratch, line, strlen(line) + 1) ||
        !cells_split(cells, search->scratch.data, dialect))
        search->failed = true;
    while (cells->count && !*cells->items[cells->count - 1])
        cells->count--;
    return cells->count;
}

static bool names_columns(struct search *search, size_t index, enum dialect dialect)
{
    size_t width = split(search, index, dialect);

    return width && !header_lacks(&search->cells, search->needed) &&
           (search->needed->count || (width > 1 && header_has_no_numbers(&search->cells) &&
                                      search->cells.items[0][0] != '"'));
}

static bool names_a_size(const struct strings *cells)
{
    char *const *column = size_columns;

    while (*column && strings_find(cells, *column) < 0)
        column++;
    return *column;
}

/* A title may happen to contain the names, and a line may split in more than one dialect. */
enum merit { NOT_A_HEADER, ABOVE_A_HEADER, HAS_THE_NAMES, NEXT_ROW_FITS, CERTAIN };

static enum merit merit(struct search *search, size_t index, enum dialect dialect)
{
    if (!names_columns(search, index, dialect))
        return NOT_A_HEADER;
    size_t width = search->cells.count, row = index + 1;
    if ((dialect == DIALECT_TABS && width > 1) || !content(search, row))
        return CERTAIN;

    /* Where no column is needed, a first row such as "a,n/a" could pass for a header too. */
    bool is_above_row = !search->needed->count && dialect < DIALECT_SPACES &&
                        names_a_size(&search->cells) && split(search, row, dialect) == width &&
                        !names_a_size(&search->cells);
    for (enum dialect other = 0; !is_above_row && other < DIALECTS; other++)
        if (names_columns(search, row, other) &&
            strcmp(content(search, index), content(search, row)) != 0)
            return ABOVE_A_HEADER;
    while (split(search, row, dialect) == width)
        row++;
    return !content(search, row) ? CERTAIN : row > index + 1 ? NEXT_ROW_FITS : HAS_THE_NAMES;
}

/* Blames the line that looks most like a header: the first with the most cells. */
static void explain(struct search *search)
{
    size_t best = 0, most = 0;
    enum dialect best_dialect = DIALECT_TABS;

    for (enum dialect dialect = 0; dialect <= DIALECT_SPACES && most < 2; dialect++)
        for (size_t index = 0; index < search->count; index++)
            if (split(search, index, dialect) > most) {
                most = search->cells.count;
                best = index;
                best_dialect = dialect;
            }
    if (!split(search, best, best_dialect)) {
        error_set("is empty, where a table with a header was expected");
        return;
    }
    if (!search->needed->count) {
        error_set("has no header that names two columns");
        return;
    }
    error_set("has no column '%s'; the header seems to be:",
              header_lacks(&search->cells, search->needed));
    for (size_t i = 0; i < MIN(search->cells.count, 40); i++)
        error_reword("%s %.40s", error_cause(), search->cells.items[i]);
}

bool header_find(struct lines *lines, const struct strings *needed, struct buffer *ahead,
                 struct header *header)
{
    struct search search = {.lines = lines, .needed = needed, .ahead = ahead};
    enum merit best = NOT_A_HEADER;

    for (size_t index = 0; best < NEXT_ROW_FITS && index < SEARCH_LINES && content(&search, index);
         index++)
        for (enum dialect dialect = 0; best < CERTAIN && dialect < DIALECTS; dialect++) {
            enum merit score = merit(&search, index, dialect);

            if (score > best) {
                best = score;
                *header = search.content[index];
                header->dialect = dialect;
                header->strict = !header->lines_before && dialect == DIALECT_TABS &&
                                 strchr(content(&search, index), '\t');
            }
        }
    if (!best && !search.failed)
        explain(&search);
    buffer_free(&search.scratch);
    strings_free(&search.cells);
    return best && !search.failed;
}
