#include "rewrite.h"

#include <locale.h>

#include "base/error.h"

/* Tables are UTF-8 whatever the user's locale. */
bool rewrite_set_pattern(struct rewrite *rewrite, const char *pattern)
{
    char cause[256];

    setlocale(LC_CTYPE, "C.UTF-8");
    int error = regcomp(&rewrite->pattern, pattern, REG_EXTENDED);
    if (!error)
        return rewrite->matching = true;
    regerror(error, &rewrite->pattern, cause, sizeof cause);
    return error == REG_ESPACE ? fail_memory() : fail("is not a regular expression: %s", cause);
}

static void fold_numbers(char *name)
{
    char *to = name;

    for (const char *from = name; *from;) {
        size_t length = strcspn(from, "./_-");

        if (length && strspn(from, "0123456789") == length) {
            *to++ = '*';
        } else {
            memmove(to, from, length);
            to += length;
        }
        from += length;
        if (*from)
            *to++ = *from++;
    }
    *to = '\0';
}

/* A slash in front, as in ONNX's "/encoder/layer", starts no piece. */
static void keep_pieces(char *name, int count)
{
    while (count-- > 0) {
        name += strspn(name, "./");
        name += strcspn(name, "./");
    }
    *name = '\0';
}

char *rewrite_name(struct rewrite *rewrite, const char *name)
{
    regmatch_t match;

    rewrite->text.size = 0;
    if (!buffer_append(&rewrite->text, name, strlen(name) + 1))
        return NULL;
    char *text = rewrite->text.data;
    if (rewrite->fold)
        fold_numbers(text);
    if (rewrite->depth)
        keep_pieces(text, rewrite->depth);
    int error = rewrite->matching ? regexec(&rewrite->pattern, text, 1, &match, 0) : 0;
    if (error && error != REG_NOMATCH) {
        error_set_memory();
        return NULL;
    }
    if (!rewrite->matching)
        return text;
    if (error || match.rm_so == match.rm_eo)
        return OTHER;
    text[match.rm_eo] = '\0';
    return text + match.rm_so;
}

void rewrite_free(struct rewrite *rewrite)
{
    if (rewrite->matching)
        regfree(&rewrite->pattern);
    buffer_free(&rewrite->text);
}
