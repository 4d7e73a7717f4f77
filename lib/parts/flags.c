#include "parts/flags.h"

#include <strings.h>

#include "io/lines.h"

struct http_options http_options = {.timeout = 20};

static struct strings headers;

const struct flag http_flags[] = {
    {"-H, --http-header HEADER", "send 'Key: value', or the lines of @file; repeatable",
     .list = &headers},
    {"--timeout SECONDS", "give up on a silent server after this long (20)",
     .integer = &http_options.timeout, .min = 1, .max = 86400},
    {0},
};

static bool add_header(char *header)
{
    size_t key = strcspn(header, ": \t");

    /* The header is not quoted back, as it may hold a token. */
    if (!key || header[key] != ':' || strpbrk(header, "\r\n"))
        return fail("a header must be one line, 'Key: value'");
    if (strncasecmp(header, "Range:", key + 1) == 0 ||
        strncasecmp(header, "Accept-Encoding:", key + 1) == 0)
        return fail("%.*s is ours to send", (int)key, header);
    return strings_add(&http_options.headers, header);
}

/* Takes "Key: value", or "@file" for a file of such lines. The strings are never freed. */
static bool add_headers(char *header)
{
    struct buffer line = {0};
    struct lines lines;

    if (*header != '@')
        return add_header(header);
    bool good = lines_open(&lines, header + 1);
    while (good && lines_next(&lines, &line)) {
        if (line.size > 1) {
            good = add_header(line.data);
            line = good ? (struct buffer){0} : line;
        }
        line.size = 0;
    }
    buffer_free(&line);
    lines_close(&lines);
    return (good && !lines.failed) || fail("%s: %s", header + 1, error_cause());
}

void http_flags_check(void)
{
    for (size_t i = 0; i < headers.count; i++)
        if (!add_headers(headers.items[i]))
            usage_error("--http-header: %s", error_cause());
}
