/* PNG and APNG: a signature, and chunks of a length, a type, data and a CRC. A part is whole
 * chunks, so its size is what dropping it would save. */
#include <ctype.h>
#include <inttypes.h>

#include "parts/parts.h"

#define MAGIC "\x89PNG\r\n\x1a\n"

enum { MAGIC_SIZE = 8, TYPE_SIZE = 4, CHUNK_HEAD = 8, CHUNK_OVERHEAD = 12 };

/* A power of two. With 2 itself, the cache would take the probes for a scan, and read ahead. */
enum { GALLOP = 16 };

struct chunk {
    char type[TYPE_SIZE + 1];
    uint64_t size; /* with its overhead */
};

static struct chunk chunk_at(struct container *container, uint64_t at)
{
    struct chunk chunk = {0};

    if (at <= container->size && container->size - at >= CHUNK_HEAD) {
        chunk.size = number_at(container, at, 4) + CHUNK_OVERHEAD;
        bytes_at(container, at + 4, chunk.type, TYPE_SIZE);
    }
    return chunk;
}

static bool is_type(const struct chunk *chunk, const char *type)
{
    return strcmp(chunk->type, type) == 0;
}

static bool is_repeated_at(struct container *container, const struct chunk *chunk, uint64_t at)
{
    struct chunk other = chunk_at(container, at);

    return other.size == chunk->size && is_type(&other, chunk->type);
}

/* Encoders cut IDAT into equal chunks, often of 8K. They must adjoin, so a galloping search finds
 * the last of them without reading the whole file. */
static uint64_t count_repeats(struct container *container, const struct chunk *chunk, uint64_t at)
{
    uint64_t last = 0, step = 1;

    for (; is_repeated_at(container, chunk, at + (last + step) * chunk->size); step *= GALLOP)
        last += step;
    while (step /= 2)
        last += is_repeated_at(container, chunk, at + (last + step) * chunk->size) ? step : 0;
    return last + 1;
}

/* The critical chunks, whose types start with a capital, and the others that the pixels need. */
static bool is_header(const struct chunk *chunk)
{
    return isupper((unsigned char)*chunk->type) || is_type(chunk, "tRNS") ||
           is_type(chunk, "acTL") || is_type(chunk, "fcTL");
}

static bool check_chunk(struct container *container, const struct chunk *chunk, uint64_t at)
{
    if (!container_holds(container, at, CHUNK_HEAD, "a chunk"))
        return false;
    for (size_t i = 0; i < TYPE_SIZE; i++)
        if (!isalpha((unsigned char)chunk->type[i]))
            return damaged(container, "the chunk at byte %" PRIu64 " has no valid type", at);
    return container_holds(container, at, chunk->size, chunk->type);
}

/* Returns where the chunks of this type stop adjoining. */
static uint64_t add_pixels(struct listing *listing, struct chunk first, uint64_t start)
{
    struct container *container = &listing->container;
    uint64_t at = start;

    for (struct chunk chunk = first;
         is_type(&chunk, first.type) && check_chunk(container, &chunk, at);
         chunk = chunk_at(container, at))
        at += chunk.size * (is_type(&chunk, "IDAT") ? count_repeats(container, &chunk, at) : 1);
    parts_add(listing, (struct part){.name = first.type, .offset = start, .bytes = at - start});
    return at;
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct chunk chunk = {0};
    uint64_t at = MAGIC_SIZE;
    bool has_pixels = false;

    container->big_endian = true;
    while (!is_type(&chunk, "IEND") && !(has_pixels && at == container->size)) {
        chunk = chunk_at(container, at);
        if (!check_chunk(container, &chunk, at))
            return;
        if (is_type(&chunk, "IDAT") || is_type(&chunk, "fdAT")) {
            at = add_pixels(listing, chunk, at);
            has_pixels = true;
            continue;
        }
        if (!is_header(&chunk))
            parts_add_metadata(listing, chunk.type, at, chunk.size);
        at += chunk.size;
    }
    if (!is_type(&chunk, "IEND"))
        listing->notice = "has no IEND chunk, so it may have been truncated after its last chunk";
    parts_add_filler(listing, filler_header, 0, at);
}

static enum match recognize(struct span head)
{
    return span_starts_with(head, MAGIC, MAGIC_SIZE) ? MATCH_MAGIC : MATCH_NONE;
}

const struct format format_png = {.title = "PNG", .recognize = recognize, .list = list};
