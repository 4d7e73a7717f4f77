/* gzip, zstd and xz: one part, which is the whole file. */
#include "parts/archive/wrapper.h"

#include <stdlib.h>
#include <strings.h>
#include <zstd.h>

#include "base/byteorder.h"
#include "base/text.h"
#include "io/address.h"
#include "parts/extract.h"

enum { ZSTD_MAGIC_SIZE = 4, SKIPPABLE_HEADER = 8 };

char *wrapper_part_name(const char *address)
{
    static const struct {
        const char *old, *new;
    } suffixes[] = {{".gz", ""},  {".gzip", ""},    {".zst", ""},      {".zstd", ""},   {".xz", ""},
                    {".wpk", ""}, {".tgz", ".tar"}, {".tzst", ".tar"}, {".txz", ".tar"}};
    struct span own = address_last_name(address);
    const char *text = (const char *)own.bytes, *suffix = "";

    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        size_t size = strlen(suffixes[i].old);

        if (own.size > size && strncasecmp(text + own.size - size, suffixes[i].old, size) == 0) {
            own.size -= size;
            suffix = suffixes[i].new;
            break;
        }
    }
    return text_format("%.*s%s", (int)own.size, text, suffix);
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    char *name = wrapper_part_name(container->path);

    if (container_check(container, name))
        parts_add(listing, (struct part){name, listing->format->title, .bytes = container->size,
                                         .unpacked = UNKNOWN});
    free(name);
}

/* Only unpacking tells the size. A detailed listing leaves that to whoever wants the bytes. */
static void complete(struct listing *listing)
{
    uint64_t size = 0;

    if (!listing->detailed &&
        container_check(&listing->container,
                        part_extract(listing, listing_part(listing, 0), counting_sink(&size))))
        listing_part(listing, 0)->unpacked = size;
}

/* The magic, the one method, and no reserved flag. */
static enum match recognize_gzip(struct span head)
{
    return span_starts_with(head, "\x1f\x8b\x08", 3) && head.size > 3 && head.bytes[3] < 32
               ? MATCH_MAGIC
               : MATCH_NONE;
}

static bool is_skippable(uint64_t magic)
{
    return (magic & ~15u) == ZSTD_MAGIC_SKIPPABLE_START;
}

/* Any number of skippable frames may come first. LZ4 has those too, so if they go on past the head,
 * only list_zstd can tell. */
static enum match recognize_zstd(struct span head)
{
    uint64_t at = 0;

    while (at + SKIPPABLE_HEADER <= head.size && is_skippable(load_le(head.bytes + at, 4)))
        at += SKIPPABLE_HEADER + load_le(head.bytes + at + ZSTD_MAGIC_SIZE, 4);
    if (at + ZSTD_MAGIC_SIZE <= head.size && load_le(head.bytes + at, 4) == ZSTD_MAGICNUMBER)
        return MATCH_MAGIC;
    return at && at + SKIPPABLE_HEADER > head.size ? MATCH_HINT : MATCH_NONE;
}

static void list_zstd(struct listing *listing)
{
    struct container *container = &listing->container;
    uint64_t at = 0;

    while (is_skippable(number_at(container, at, 4)))
        at += SKIPPABLE_HEADER + number_at(container, at + ZSTD_MAGIC_SIZE, 4);
    if (number_at(container, at, 4) != ZSTD_MAGICNUMBER)
        container_damage(container, "no frame follows its skippable frames");
    list(listing);
}

static enum match recognize_xz(struct span head)
{
    return span_starts_with(head, "\3757zXZ", 6) ? MATCH_MAGIC : MATCH_NONE;
}

const struct format format_gzip = {
    "gzip", recognize_gzip, list, .complete = complete, .holds_files = true, .is_wrapper = true};
const struct format format_zstd = {"zstd",
                                   recognize_zstd,
                                   list_zstd,
                                   .complete = complete,
                                   .holds_files = true,
                                   .is_wrapper = true};
const struct format format_xz = {
    "xz", recognize_xz, list, .complete = complete, .holds_files = true, .is_wrapper = true};
