/* The backslash escapes that keep any text within one cell of a UTF-8 table. */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* Writes \t \n \r \\, and \xHH for a byte that is not UTF-8 or, for a terminal, that belongs to a
 * control character. No other thread may be using the stream. */
void escape_write(FILE *stream, const char *text, bool terminal);

/* Undoes that in place. A backslash that escape_write would not have written stays. */
void escape_undo(char *text);

#endif
