#include "cli/label.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/text.h"

struct character {
    int length, width;
    bool shown;
};

/* Controls, and the two code points that XML forbids. */
static bool is_unprintable(const unsigned char *at)
{
    return *at < 0x20 || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0) ||
           (*at == 0xef && at[1] == 0xbf && at[2] >= 0xbe);
}

/* Tables are UTF-8 whatever the user's locale. A code point that is unassigned takes one column. */
static int width_of(const char *text, int length)
{
    static const char *locale;
    wchar_t code;

    if (!locale)
        locale = setlocale(LC_CTYPE, "C.UTF-8");
    return mbtowc(&code, text, (size_t)length) == length ? abs(wcwidth(code)) : 1;
}

static struct character character_at(const char *text, enum label_style style)
{
    int length = utf8_length((const unsigned char *)text);
    bool shown = length && !is_unprintable((const unsigned char *)text) &&
                 (length == 1 || style != LABEL_ASCII);

    return (struct character){length ? length : 1, shown && length > 1 ? width_of(text, length) : 1,
                              shown};
}

/* Returns where the part that fits starts. Two dots stand for the rest. */
static const char *cut(const char *text, int most, enum label_style style, int *width)
{
    struct character character;

    *width = 0;
    for (const char *at = text; *at; at += character.length)
        *width += (character = character_at(at, style)).width;
    if (*width <= most)
        return text;
    for (*width += 2; *text; text += character.length) {
        character = character_at(text, style);
        if (*width <= most && character.width)
            break;
        *width -= character.width;
    }
    return text;
}

int label_width(const char *text, int most, enum label_style style)
{
    int width;

    cut(text, most, style, &width);
    return width;
}

int label_write(const char *text, int most, enum label_style style)
{
    int width;
    const char *at = cut(text, most, style, &width);

    if (at > text)
        fputs("..", stdout);
    for (struct character character; *at; at += character.length) {
        character = character_at(at, style);
        if (!character.shown)
            putchar('?');
        else if (style == LABEL_XML && strchr("<>&\"'", *at))
            printf("&#%d;", *at);
        else
            fwrite(at, 1, (size_t)character.length, stdout);
    }
    return width;
}
