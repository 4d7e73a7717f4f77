/* The user's request headers, from the command line or a file. */
#include <strings.h>

#include "error.h"
#include "lines.h"
#include "parts/http.h"

static bool add_header(struct http_options *options, char *header)
{
    size_t key = strcspn(header, ": \t");

    /* The header is not quoted back, as it may hold a token. */
    if (!key || header[key] != ':' || strpbrk(header, "\r\n"))
        return fail("a header must be one line, 'Key: value'");
    if (strncasecmp(header, "Range:", key + 1) == 0 ||
        strncasecmp(header, "Accept-Encoding:", key + 1) == 0)
        return fail("%.*s is ours to send", (int)key, header);
    return strings_add(&options->headers, header);
}

bool http_options_add(struct http_options *options, char *header)
{
    struct buffer line = {0};
    struct lines lines;

    if (*header != '@')
        return add_header(options, header);
    bool good = lines_open(&lines, header + 1);
    while (good && lines_next(&lines, &line)) {
        if (line.size > 1) {
            good = add_header(options, line.data);
            line = good ? (struct buffer){0} : line;
        }
        line.size = 0;
    }
    buffer_free(&line);
    lines_close(&lines);
    return (good && !lines.failed) || fail("%s: %s", header + 1, error_cause());
}
