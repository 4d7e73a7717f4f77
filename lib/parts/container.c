#include "parts/container.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/byteorder.h"
#include "io/reader.h"
#include "io/spool.h"

/* A read that goes on from the last one doubles in size; any other starts again from the grain.
 * So a long header takes few requests, and a jump between tensors wastes few bytes. Neither
 * leaves the source's own block, so that no tensor is decoded for the sake of a header beside it.
 */
enum {
    HEAD_SIZE = 16 << 10,
    LOCAL_GRAIN = 4 << 10,
    LOCAL_AHEAD = 128 << 10,
    REMOTE_GRAIN = 16 << 10,
    REMOTE_AHEAD = 1 << 20,
    SPOOL_MEMORY = 2 << 20,
};

bool container_open(struct container *container, struct source *source)
{
    *container = (struct container){
        .kind = "data",
        .path = source->seekable ? source->path : "-",
        .source = spool_if_pipe(source, SPOOL_MEMORY),
        .latest = container->blocks,
        .in_use = container->blocks,
    };
    if (!container->source)
        return false;
    container->size = container->source->size;
    return source->in_blocks || container_read_head(container, false);
}

bool container_read_head(struct container *container, bool one_block)
{
    struct buffer *head = &container->blocks[0].bytes;
    size_t size = one_block ? source_within_block(container->source, 0, HEAD_SIZE)
                            : (size_t)MIN(container->size, HEAD_SIZE);

    return size <= head->size ||
           container_stream(container, head->size, size - head->size, buffer_sink(head));
}

void container_close(struct container *container)
{
    for (size_t i = 0; i < CACHE_BLOCKS; i++)
        buffer_free(&container->blocks[i].bytes);
    buffer_free(&container->text);
    source_close(container->source);
}

struct span container_head(struct container *container)
{
    return (struct span){container->blocks[0].bytes.data, container->blocks[0].bytes.size};
}

bool container_stream(struct container *container, uint64_t offset, uint64_t size, struct sink sink)
{
    struct reader reader = {.source = container->source, .offset = offset, .end = offset + size};

    return container_check(container, reader_drain(&reader, sink));
}

static uint64_t end_of(const struct cache_block *block)
{
    return block->offset + block->bytes.size;
}

static struct cache_block *find_block(struct container *container, uint64_t offset)
{
    for (struct cache_block *block = container->blocks; block < container->blocks + CACHE_BLOCKS;
         block++)
        if (offset >= block->offset && offset < end_of(block))
            return block;
    return NULL;
}

/* The first block keeps the head. */
static struct cache_block *least_used(struct container *container)
{
    struct cache_block *oldest = &container->blocks[1];

    for (size_t i = 2; i < CACHE_BLOCKS; i++)
        if (container->blocks[i].used < oldest->used)
            oldest = &container->blocks[i];
    return oldest;
}

static struct cache_block *fetch(struct container *container, struct cache_block *block,
                                 uint64_t offset, uint64_t size)
{
    block->offset = offset;
    block->bytes.size = 0;
    block->used = ++container->clock;
    container->latest = block;
    return container_stream(container, offset, size, buffer_sink(&block->bytes)) ? block : NULL;
}

static struct cache_block *fetch_around(struct container *container, uint64_t offset)
{
    uint64_t grain = container->source->remote ? REMOTE_GRAIN : LOCAL_GRAIN, size = grain;
    uint64_t start = offset - offset % grain;
    struct cache_block *block = least_used(container), *latest = container->latest;

    if (start == end_of(latest)) {
        size = MIN(2 * latest->bytes.size, container->source->remote ? REMOTE_AHEAD : LOCAL_AHEAD);
        size = MAX(size - size % grain, grain);
        /* Only the last of a run of large blocks is kept, which bounds the cache. */
        if (latest->bytes.size > 4 * grain)
            block = latest;
    }
    struct source_block own = source_block_at(container->source, offset);
    uint64_t end = MIN(start + size, own.end);
    start = MAX(start, own.offset);
    return fetch(container, block, start, end - start);
}

void container_prefetch(struct container *container, uint64_t offset, uint64_t size)
{
    uint64_t end = offset + size;

    if (!container->source->remote || container->source->in_blocks ||
        !container_holds(container, offset, size, "its directory"))
        return;
    for (struct cache_block *block; offset < end && (block = find_block(container, offset));)
        offset = end_of(block);
    for (struct cache_block *block; offset < end && (block = find_block(container, end - 1));)
        end = block->offset;
    if (offset < end)
        fetch(container, least_used(container), offset, end - offset);
}

bool container_holds(struct container *container, uint64_t offset, uint64_t size, const char *what)
{
    if (container->failed || (offset <= container->size && size <= container->size - offset))
        return !container->failed;
    container->failed = container->malformed = true;
    return fail("is truncated or damaged %s: %.200s (%" PRIu64 " bytes at %" PRIu64
                ") lies outside its %" PRIu64 " bytes",
                container->kind, what, size, offset, container->size);
}

bool bytes_at(struct container *container, uint64_t offset, void *bytes, size_t size)
{
    container_holds(container, offset, size, "a record");
    for (size_t done = 0, piece; done < size; done += piece, offset += piece) {
        struct cache_block *block = container->failed ? NULL : find_block(container, offset);

        if (!block && (container->failed || !(block = fetch_around(container, offset)))) {
            memset(bytes, 0, size);
            break;
        }
        block->used = ++container->clock;
        container->in_use = block;
        piece = (size_t)MIN(size - done, end_of(block) - offset);
        memcpy((char *)bytes + done, (char *)block->bytes.data + (offset - block->offset), piece);
    }
    return !container->failed;
}

/* Parsers read names and varints byte by byte, so the block of the last read is tried first. */
uint64_t number_at(struct container *container, uint64_t offset, size_t size)
{
    const struct cache_block *block = container->in_use;
    uint64_t at = offset - block->offset;
    uint8_t bytes[8] = {0};

    if (!container->failed && at < block->bytes.size && block->bytes.size - at >= sizeof bytes)
        memcpy(bytes, (uint8_t *)block->bytes.data + at, sizeof bytes);
    else
        bytes_at(container, offset, bytes, size);
    unsigned spare = (unsigned)(64 - 8 * size);
    return !size
               ? 0
               : (container->big_endian ? load_be(bytes, 8) : load_le(bytes, 8) << spare) >> spare;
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
    error_record(ERROR_DAMAGE, "is damaged %s: %s", container->kind, text);
    container->failed = container->malformed = true;
}

bool container_limit(struct container *container, uint64_t count, uint64_t limit, const char *what)
{
    if (container->failed || count <= limit)
        return !container->failed;
    container->failed = container->malformed = true;
    return fail("is %s with %" PRIu64 " %s, over the limit of %" PRIu64, container->kind, count,
                what, limit);
}

bool container_check(struct container *container, bool good)
{
    container->failed |= !good;
    return !container->failed;
}
