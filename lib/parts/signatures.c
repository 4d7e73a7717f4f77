#include "parts/signatures.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "io/file.h"

bool refuse_lfs_or_html(struct span head)
{
    static const char *const tags[] = {"<!doctype html", "<html", "<head", "<body", "<title"};

    if (!refuse_lfs_pointer(head))
        return false;
    if (span_starts_with(head, "\xef\xbb\xbf", 3))
        span_skip(&head, 3);
    while (head.size && isspace(*head.bytes))
        span_skip(&head, 1);
    if (!span_starts_with(head, "<", 1))
        return true;
    for (size_t at = 0; at < MIN(head.size, 1024); at++)
        for (size_t i = 0; i < LENGTH(tags); i++)
            if (head.size - at >= strlen(tags[i]) &&
                strncasecmp((const char *)head.bytes + at, tags[i], strlen(tags[i])) == 0)
                return fail(
                    "is an HTML page, not the file itself; it may be an error or a login page, "
                    "or the page about the file");
    return true;
}

const char *signature_unpacker(struct span head)
{
    static const struct {
        const char *signature, *command;
    } streams[] = {{"\x1f\x8b\x08", "gzip"},
                   {"\xfd"
                    "7zXZ",
                    "xz"},
                   {"\x28\xb5\x2f\xfd", "zstd"},
                   {"BZh", "bzip2"}};

    for (size_t i = 0; i < LENGTH(streams); i++)
        if (span_starts_with(head, streams[i].signature, strlen(streams[i].signature)))
            return streams[i].command;
    return NULL;
}
