#include "shell.h"

#include <stdio.h>

#include "base/text.h"

#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.,:/+=@%-"

/* The length of the character at `at`, or 0 if it is a control character or not UTF-8. */
static size_t visible_length(const char *at)
{
    const unsigned char *bytes = (const unsigned char *)at;
    bool control = *bytes < 0x20 || *bytes == 0x7f || (*bytes == 0xc2 && bytes[1] < 0xa0);

    return control ? 0 : (size_t)utf8_length(bytes);
}

static bool is_visible(const char *text)
{
    for (size_t length; (length = visible_length(text));)
        text += length;
    return !*text;
}

/* With `for_printf`, it is a format that prints the text. */
static const char *single_quoted(const char *text, bool for_printf)
{
    struct buffer word = {0};

    need(buffer_reserve(&word, 5 * strlen(text) + 3));
    char *to = word.data;
    *to++ = '\'';
    for (size_t length; *text; text += MAX(length, 1)) {
        length = visible_length(text);
        if (*text == '\'')
            to += sprintf(to, "'\"'\"'");
        else if (for_printf && (!length || strchr("%\\-", *text)))
            to += sprintf(to, "\\%03o", (unsigned char)*text);
        else
            to += sprintf(to, "%.*s", (int)MAX(length, 1), text);
    }
    sprintf(to, "'");
    return keep(word.data);
}

/* $(...) drops a newline at the end, so only there does one have to stand as it is. */
const char *shell_word(const char *text)
{
    if (*text && !text[strspn(text, PLAIN)])
        return text;
    return is_visible(text) || ends_with(text, "\n")
               ? single_quoted(text, false)
               : keep_text("\"$(printf %s)\"", single_quoted(text, true));
}

const char *shell_path(const char *path)
{
    return shell_word(path[0] == '-' && path[1] ? keep_text("./%s", path) : path);
}
