/* Users' text, made safe for a terminal and for XML. */
#include <stdio.h>
#include <string.h>

#include "plot/draw.h"
#include "utf8.h"

/* Controls, and the two code points that XML forbids. */
static bool is_unprintable(const unsigned char *at)
{
    return *at < 0x20 || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0) ||
           (*at == 0xef && at[1] == 0xbf && at[2] >= 0xbe);
}

/* East Asian scripts and emoji, from U+3000 on, take two columns. */
static int width_of(const unsigned char *at, bool unicode)
{
    return unicode && *at >= 0xe3 && utf8_length(at) && !is_unprintable(at) ? 2 : 1;
}

static const unsigned char *next_character(const unsigned char *at)
{
    int length = utf8_length(at);

    return at + (length ? length : 1);
}

static void write_character(const unsigned char *at, struct lettering how)
{
    int length = utf8_length(at);

    if (!length || is_unprintable(at) || (length > 1 && !how.unicode))
        putchar('?');
    else if (how.markup && strchr("<>&\"'", *at))
        printf("&#%d;", *at);
    else
        fwrite(at, 1, (size_t)length, stdout);
}

/* A long text loses its start, since the names of tensors and files differ at their ends. */
int letter(const char *text, int most, struct lettering how)
{
    const unsigned char *at = (const unsigned char *)text;
    int width = 0;

    for (const unsigned char *rest = at; *rest; rest = next_character(rest))
        width += width_of(rest, how.unicode);
    if (width > most) {
        for (width += 2; *at && width > most; at = next_character(at))
            width -= width_of(at, how.unicode);
        if (how.write)
            fputs("..", stdout);
    }
    for (; how.write && *at; at = next_character(at))
        write_character(at, how);
    return width;
}
