#include "base/escape.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char escaped[] = "\t\n\r\\", letters[] = "tnr\\";

static bool is_control(const unsigned char *character)
{
    return *character < 0x20 || *character == 0x7f || (*character == 0xc2 && character[1] < 0xa0);
}

/* At the start of a line, a reader would drop a byte order mark. */
static bool is_leading_mark(const char *text, const unsigned char *at)
{
    return (const char *)at == text && strncmp(text, "\ufeff", 3) == 0;
}

void escape_write(FILE *stream, const char *text, bool terminal)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        if (*at >= 0x20 && *at < 0x7f && *at != '\\') {
            putc_unlocked(*at++, stream);
            continue;
        }
        const char *special = *at < 0x20 || *at == '\\' ? strchr(escaped, *at) : NULL;
        int length = utf8_length(at);

        if (special) {
            fprintf(stream, "\\%c", letters[special - escaped]);
            at++;
        } else if (!length || (terminal && is_control(at)) || is_leading_mark(text, at)) {
            fprintf(stream, "\\x%02x", *at++);
        } else {
            while (length--)
                putc_unlocked(*at++, stream);
        }
    }
}

/* The byte that an escape \xHH at `text` stands for, or 0. */
static char hex_escape(const char *text)
{
    if (text[1] != 'x' || !isxdigit((unsigned char)text[2]) || !isxdigit((unsigned char)text[3]))
        return 0;
    long byte = strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
    return (char)(byte < 0x20 || byte >= 0x7f ? byte : 0);
}

void escape_undo(char *text)
{
    char *to = strchr(text, '\\');

    if (!to)
        return;
    for (const char *from = to; *from; to++) {
        const char *letter = *from == '\\' && from[1] ? strchr(letters, from[1]) : NULL;

        if (letter) {
            *to = escaped[letter - letters];
            from += 2;
        } else if (*from == '\\' && hex_escape(from)) {
            *to = hex_escape(from);
            from += 4;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
}
