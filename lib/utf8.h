/* Checking and writing UTF-8. */
#ifndef UTF8_H
#define UTF8_H

#include "buffer.h"

/* The length of the well-formed character at `text`, or 0. */
int utf8_length(const unsigned char *text);
bool utf8_is_valid(const char *text);
bool utf8_append(struct buffer *text, uint32_t code);

#endif
