#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

/* The bounds on the second byte exclude overlong forms, surrogates and all past U+10FFFF. */
int utf8_length(const unsigned char *text)
{
    unsigned lead = text[0];

    if (lead < 0x80)
        return 1;
    unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (lead < 0xc2 || lead > 0xf4 || text[1] < lowest || text[1] > highest)
        return 0;
    int length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (int i = 2; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

bool utf8_is_valid(const char *text)
{
    for (int length; *text; text += length)
        if (!(length = utf8_length((const unsigned char *)text)))
            return false;
    return true;
}

bool utf8_convert(struct buffer *text, const char *encoding, struct span bytes)
{
    enum { MOST_GROWTH = 3 }; /* one byte of a code page can become three */
    size_t room = MOST_GROWTH * bytes.size;
    char *from = (char *)bytes.bytes, *to = buffer_extend(text, room);

    if (!to)
        return false;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail("iconv cannot convert from %s: %s", encoding, strerror(errno));
    bool converted = iconv(converter, &from, &bytes.size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    text->size -= room;
    return converted || fail("is damaged %s", encoding);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size >= 0)
        return text;
    error_set_memory();
    return NULL;
}
