#include "io/lines.h"

#include <string.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/text.h"

#define TOO_LONG "has a line longer than the limit of %d bytes"

enum { BLOCK = 64 << 10, RUN = 512, REPLACEMENT = 0xfffd };

bool lines_open(struct lines *lines, struct source *source)
{
    struct reader *reader = &lines->reader;

    *lines = (struct lines){.reader = {.source = source, .quiet = true}};
    if (!reader->source)
        return false;
    reader->end = reader->source->size;
    if (!reader_allocate(reader, BLOCK))
        return false;
    if (reader_starts_with(reader, "\xff\xfe", 2))
        lines->encoding = UTF16_LITTLE;
    else if (reader_starts_with(reader, "\xfe\xff", 2))
        lines->encoding = UTF16_BIG;
    return !reader->failed;
}

void lines_close(struct lines *lines)
{
    reader_free(&lines->reader);
    buffer_free(&lines->units);
    source_close(lines->reader.source);
    lines->reader.source = NULL;
}

/* The next byte or UTF-16 code unit, or -1. */
static int32_t next_unit(struct lines *lines)
{
    int first = reader_byte(&lines->reader);

    if (first < 0 || lines->encoding == UTF8)
        return first;
    int second = reader_byte(&lines->reader);
    if (second < 0)
        return REPLACEMENT;
    return lines->encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
}

static bool append_utf16(struct lines *lines, int32_t unit)
{
    void *bytes = buffer_extend(&lines->units, 2);

    if (bytes)
        store_le(bytes, 2, (uint64_t)unit);
    return bytes;
}

/* Appends a byte, and with it up to RUN more that come before a line end or a NUL. */
static bool append_utf8(struct lines *lines, uint8_t first, struct buffer *text)
{
    static const char stops[] = {'\n', '\r', '\0'};
    struct span *ahead = &lines->reader.ahead, run = {ahead->bytes, MIN(ahead->size, RUN)};

    for (size_t i = 0; i < LENGTH(stops); i++) {
        const uint8_t *stop = memchr(run.bytes, stops[i], run.size);

        if (stop)
            run.size = (size_t)(stop - run.bytes);
    }
    span_skip(ahead, run.size);
    return buffer_append(text, &first, 1) && buffer_append(text, run.bytes, run.size);
}

static bool read_line(struct lines *lines, int32_t unit, struct buffer *text)
{
    size_t start = text->size;

    lines->units.size = 0;
    for (; unit >= 0 && unit != '\n' && unit != '\r'; unit = next_unit(lines)) {
        if (unit == 0)
            return fail("is not a table: it has NUL bytes, as a binary file has, "
                        "or UTF-16 without a byte order mark");
        if (lines->encoding == UTF8 ? !append_utf8(lines, (uint8_t)unit, text)
                                    : !append_utf16(lines, unit))
            return false;
        if (text->size - start + lines->units.size / 2 > LINE_LIMIT)
            return fail(TOO_LONG, LINE_LIMIT);
    }
    if (lines->units.size && !utf8_convert(text, "UTF-16LE", buffer_span(&lines->units)))
        return false;
    if (text->size - start > LINE_LIMIT)
        return fail(TOO_LONG, LINE_LIMIT);
    lines->after_return = unit == '\r';
    if (lines->reader.failed || !buffer_append(text, "", 1))
        return false;

    /* Concatenated files have byte order marks on later lines too. */
    char *line = (char *)text->data + start;
    if (strncmp(line, "\ufeff", 3) == 0) {
        text->size -= 3;
        memmove(line, line + 3, text->size - start);
    }
    return true;
}

bool lines_next(struct lines *lines, struct buffer *text)
{
    int32_t unit = next_unit(lines);

    if (unit == '\n' && lines->after_return)
        unit = next_unit(lines);
    lines->failed = unit < 0 ? lines->reader.failed : !read_line(lines, unit, text);
    return unit >= 0 && !lines->failed;
}
