/* Strings: building them, checking UTF-8, and converting other encodings to it. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"
#include "base/error.h"

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), size = strlen(suffix);

    return length >= size && strcmp(text + length - size, suffix) == 0;
}

/* As sprintf, into memory that the caller frees. */
char *text_format(const char *format, ...) PRINTF_LIKE(1);

/* The length of the well-formed character at `text`, or 0. */
int utf8_length(const unsigned char *text);
bool utf8_is_valid(const char *text);

/* Appends `bytes` as UTF-8. They are in a one- or two-byte `encoding`, as iconv names it. */
bool utf8_convert(struct buffer *text, const char *encoding, struct span bytes);

#endif
