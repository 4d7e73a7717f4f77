#include "table/cells.h"

#include <string.h>

#include "base/escape.h"

#define BLANKS " \t"

/* NUL for a dialect without quoting. */
static char separator_of(enum dialect dialect)
{
    static const char separators[DIALECTS] = {
        [DIALECT_QUOTED_TABS] = '\t', [DIALECT_SEMICOLONS] = ';', [DIALECT_COMMAS] = ','};

    return separators[dialect];
}

char *cells_trim(char *cell)
{
    cell += strspn(cell, BLANKS);
    for (char *end = cell + strlen(cell); end > cell && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return cell;
}

/* From inside quotes, the closing one or the end of the text. A doubled quote stands for one. */
static size_t quoted_length(const char *text)
{
    size_t length = strcspn(text, "\"");

    while (text[length] && text[length + 1] == '"')
        length += 2 + strcspn(text + length + 2, "\"");
    return length;
}

bool cells_unfinished(const char *line, enum dialect dialect, bool inside)
{
    if (!separator_of(dialect))
        return false;
    for (;; line++, inside = false) {
        line += strspn(line, " ");
        if (inside || *line == '"') {
            line += !inside;
            line += quoted_length(line);
            if (!*line)
                return true;
        }
        line = strchr(line, separator_of(dialect));
        if (!line)
            return false;
    }
}

/* Leaves the text between the quotes, and whatever follows them. */
static void unquote(char *cell)
{
    const char *from = cell + 1, *closing = from + quoted_length(from);

    for (; from < closing; from += *from == '"' ? 2 : 1)
        *cell++ = *from;
    from += *from == '"';
    memmove(cell, from, strlen(from) + 1);
}

static bool split_quoted(struct strings *cells, char *line, char separator)
{
    while (line) {
        char *cell = line + strspn(line, " ");
        bool quoted = *cell == '"';

        line = strchr(quoted ? cell + 1 + quoted_length(cell + 1) : cell, separator);
        if (line)
            *line++ = '\0';
        cell = cells_trim(cell);
        if (quoted)
            unquote(cell);
        if (!strings_add(cells, cell))
            return false;
    }
    return true;
}

static bool split_aligned(struct strings *cells, char *line, size_t gap)
{
    for (line = cells_trim(line); *line;) {
        size_t blanks = 0;

        if (!strings_add(cells, line))
            return false;
        do {
            line += blanks + strcspn(line + blanks, BLANKS);
            blanks = strspn(line, BLANKS);
        } while (*line == ' ' && blanks < gap);
        *line = '\0';
        line += blanks;
    }
    return true;
}

bool cells_split(struct strings *cells, char *line, enum dialect dialect)
{
    bool escapes = strchr(line, '\\');

    cells->count = 0;
    if (separator_of(dialect))
        return split_quoted(cells, line, separator_of(dialect));
    if (dialect == DIALECT_TABS ? !strings_split(cells, line, '\t')
                                : !split_aligned(cells, line, dialect == DIALECT_GAPS ? 2 : 1))
        return false;
    for (size_t i = 0; escapes && i < cells->count; i++)
        escape_undo(cells->items[i]);
    return true;
}
