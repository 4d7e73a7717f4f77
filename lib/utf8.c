#include "utf8.h"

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

bool utf8_append(struct buffer *text, uint32_t code)
{
    static const uint8_t leads[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    uint8_t bytes[4];

    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code & 0x3f));
    bytes[0] = (uint8_t)(leads[length] | code);
    return buffer_append(text, bytes, length);
}
