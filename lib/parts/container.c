#include "parts/container.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "progress.h"
#include "reader.h"
#include "spool.h"

/* A read that goes on from the last one doubles in size; any other starts again from the grain.
 * So a long header takes few requests, and a jump between tensors wastes few bytes. */
enum {
    HEAD_SIZE = 16 << 10,
    LOCAL_GRAIN = 4 << 10,
    LOCAL_AHEAD = 128 << 10,
    REMOTE_GRAIN = 16 << 10,
    REMOTE_AHEAD = 1 << 20,
    SPOOL_MEMORY = 2 << 20,
};

static bool open_local(struct container *container, const char *path)
{
    struct source *source = container->source = source_open(path);

    if (source && !source->seekable) {
        struct reader reader = {.source = source, .end = source->size};

        progress_expect(UNBOUNDED);
        container->source = spool_create(SPOOL_MEMORY);
        bool spooled = container->source && spool_fill(container->source, &reader);
        source_close(source);
        if (!spooled)
            return false;
    }
    if (source)
        container->size = container->source->size;
    return source;
}

bool container_open(struct container *container, const char *path, const struct http_options *http)
{
    *container = (struct container){.kind = "data", .latest = container->windows};
    if (!is_url(path)) {
        if (!open_local(container, path))
            return false;
        return container_stream(container, 0, MIN(container->size, HEAD_SIZE), buffer_sink,
                                &container->windows[0].bytes);
    }
    container->http = http_open(path, http);
    return container->http && http_start(container->http, HEAD_SIZE, buffer_sink,
                                         &container->windows[0].bytes, &container->size);
}

void container_close(struct container *container)
{
    for (size_t i = 0; i < CACHE_WINDOWS; i++)
        buffer_free(&container->windows[i].bytes);
    buffer_free(&container->text);
    source_close(container->source);
    http_close(container->http);
}

struct span container_head(struct container *container)
{
    return (struct span){container->windows[0].bytes.data, container->windows[0].bytes.size};
}

bool container_stream(struct container *container, uint64_t offset, uint64_t size, byte_sink *sink,
                      void *context)
{
    struct reader reader = {.source = container->source, .offset = offset, .end = offset + size};

    if (container->http)
        return container_check(container, http_get(container->http, offset, size, sink, context));
    return container_check(container, reader_drain(&reader, sink, context));
}

static uint64_t end_of(const struct window *window)
{
    return window->offset + window->bytes.size;
}

static struct window *find_window(struct container *container, uint64_t offset)
{
    for (struct window *window = container->windows; window < container->windows + CACHE_WINDOWS;
         window++)
        if (offset >= window->offset && offset < end_of(window))
            return window;
    return NULL;
}

/* The first window keeps the head. */
static struct window *least_used(struct container *container)
{
    struct window *oldest = &container->windows[1];

    for (size_t i = 2; i < CACHE_WINDOWS; i++)
        if (container->windows[i].used < oldest->used)
            oldest = &container->windows[i];
    return oldest;
}

static struct window *fetch(struct container *container, struct window *window, uint64_t offset,
                            uint64_t size)
{
    window->offset = offset;
    window->bytes.size = 0;
    window->used = ++container->clock;
    container->latest = window;
    return container_stream(container, offset, size, buffer_sink, &window->bytes) ? window : NULL;
}

static struct window *fetch_around(struct container *container, uint64_t offset)
{
    uint64_t grain = container->http ? REMOTE_GRAIN : LOCAL_GRAIN, size = grain;
    uint64_t start = offset - offset % grain;
    struct window *window = least_used(container), *latest = container->latest;

    if (start == end_of(latest)) {
        size = MIN(2 * latest->bytes.size, container->http ? REMOTE_AHEAD : LOCAL_AHEAD);
        size = MAX(size - size % grain, grain);
        /* Only the last of a run of large windows is kept, which bounds the cache. */
        if (latest->bytes.size > 4 * grain)
            window = latest;
    }
    return fetch(container, window, start, MIN(size, container->size - start));
}

void container_prefetch(struct container *container, uint64_t offset, uint64_t size)
{
    uint64_t end = offset + size;

    if (!container->http || !container_holds(container, offset, size, "its directory"))
        return;
    for (struct window *window; offset < end && (window = find_window(container, offset));)
        offset = end_of(window);
    for (struct window *window; offset < end && (window = find_window(container, end - 1));)
        end = window->offset;
    if (offset < end)
        fetch(container, least_used(container), offset, end - offset);
}

bool container_holds(struct container *container, uint64_t offset, uint64_t size, const char *what)
{
    if (container->failed || (offset <= container->size && size <= container->size - offset))
        return !container->failed;
    container->failed = true;
    return fail("is truncated or damaged %s: %.200s (%" PRIu64 " bytes at %" PRIu64
                ") lies outside its %" PRIu64 " bytes",
                container->kind, what, size, offset, container->size);
}

bool bytes_at(struct container *container, uint64_t offset, void *bytes, size_t size)
{
    container_holds(container, offset, size, "a record");
    for (size_t done = 0, piece; done < size; done += piece, offset += piece) {
        struct window *window = container->failed ? NULL : find_window(container, offset);

        if (!window && (container->failed || !(window = fetch_around(container, offset)))) {
            memset(bytes, 0, size);
            break;
        }
        window->used = ++container->clock;
        piece = (size_t)MIN(size - done, end_of(window) - offset);
        memcpy((char *)bytes + done, (char *)window->bytes.data + (offset - window->offset), piece);
    }
    return !container->failed;
}

uint64_t number_at(struct container *container, uint64_t offset, size_t size)
{
    uint8_t bytes[8];
    uint64_t number = 0;

    bytes_at(container, offset, bytes, size);
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[container->big_endian ? i : size - 1 - i];
    return number;
}

char *text_at(struct container *container, uint64_t offset, uint64_t size)
{
    static char nothing[1];

    container->text.size = 0;
    if (!container_limit(container, size, NAME_LIMIT, "bytes in a name"))
        return nothing;
    char *text = buffer_extend(&container->text, (size_t)size + 1);
    if (!text) {
        container->failed = true;
        return nothing;
    }
    bytes_at(container, offset, text, (size_t)size);
    for (char *zero = text; (zero = memchr(zero, '\0', (size_t)(text + size - zero)));)
        *zero = '?';
    text[size] = '\0';
    return text;
}

void container_damage(struct container *container, const char *format, ...)
{
    char text[ERROR_SIZE];
    va_list arguments;

    if (container->failed)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_set("is damaged %s: %s", container->kind, text);
    container->failed = true;
}

bool container_limit(struct container *container, uint64_t count, uint64_t limit, const char *what)
{
    if (container->failed || count <= limit)
        return !container->failed;
    container->failed = true;
    return fail("is %s with %" PRIu64 " %s, over the limit of %" PRIu64, container->kind, count,
                what, limit);
}

bool container_check(struct container *container, bool good)
{
    container->failed |= !good;
    return !container->failed;
}
