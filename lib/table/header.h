/* Finding a table's header and dialect under any titles and comments. */
#ifndef TABLE_HEADER_H
#define TABLE_HEADER_H

#include "io/lines.h"
#include "table/cells.h"

struct header {
    size_t offset; /* of its line in `ahead` */
    uint64_t lines_before;
    enum dialect dialect;
    bool strict; /* it is the first line, and has tabs, as in our own output */
};

/* Reads lines into `ahead` until it is plain which of them names the needed columns. If none
 * are needed, that is a line of two or more cells that are not numbers. */
bool header_find(struct lines *lines, const struct strings *needed, struct buffer *ahead,
                 struct header *header);

/* The first of the needed names that is not among the cells, or NULL. Trims the cells. */
const char *header_lacks(struct strings *cells, const struct strings *needed);

/* Whether no cell is a number or a size. */
bool header_has_no_numbers(const struct strings *cells);

/* Whether a line is blank, a row of empty cells, a rule of dashes or a code fence. */
bool header_ignores(const char *line);

#endif
