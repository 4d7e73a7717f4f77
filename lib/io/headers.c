#include "io/headers.h"

#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "io/file.h"
#include "io/lines.h"

/* The strings are never freed. */
static struct strings named_urls, unscoped, per_host;

static bool add_line(char *line, bool *after_url)
{
    size_t key = strcspn(line, ": \t");

    /* The line is not quoted back, as it may hold a token. */
    if (!key || line[key] != ':' || strpbrk(line, "\r\n"))
        return fail("a header must be one line, 'Key: value'");
    if (strncasecmp(line, "Range:", key + 1) == 0 ||
        strncasecmp(line, "Accept-Encoding:", key + 1) == 0)
        return fail("%.*s cannot be overridden", (int)key, line);
    *after_url |= is_url(line);
    return strings_add(*after_url ? &per_host : &unscoped, line);
}

static bool add_file(const char *path)
{
    struct buffer line = {0};
    struct lines lines;
    bool good = lines_open(&lines, file_open(path)), after_url = false;

    while (good && lines_next(&lines, &line)) {
        char *text = line.data;

        text += strspn(text, " \t");
        if (is_url(text))
            text[strcspn(text, " \t")] = '\0';
        if (*text && *text != '#') {
            good = add_line(text, &after_url);
            line = good ? (struct buffer){0} : line;
        }
        line.size = 0;
    }
    buffer_free(&line);
    lines_close(&lines);
    return (good && !lines.failed) || fail_reworded("%s: %s", path, error_cause());
}

bool headers_add(char *argument)
{
    static char *url; /* of the arguments; a file may have come between */
    bool after_url = url;

    if (*argument == '@')
        return add_file(argument + 1);
    if (is_url(argument))
        url = argument;
    return (!url || strings_add(&per_host, url)) && add_line(argument, &after_url);
}

bool headers_name_url(char *url)
{
    return strings_add(&named_urls, url);
}

const struct strings *headers_by_url(void)
{
    static bool done;
    const char *path = getenv("BYTECOST_HEADERS");

    if (done)
        return &per_host;
    if (path && *path && !add_file(path)) {
        error_reword("BYTECOST_HEADERS: %s", error_cause());
        return NULL;
    }
    for (size_t i = 0; unscoped.count && i < named_urls.count; i++)
        for (size_t j = 0; j <= unscoped.count; j++)
            if (!strings_add(&per_host, j ? unscoped.items[j - 1] : named_urls.items[i]))
                return NULL;
    done = true;
    return &per_host;
}
