/* gzip, zstd and xz: one part, which is the whole file. */
#include <stdlib.h>
#include <strings.h>

#include "base/byteorder.h"
#include "base/text.h"
#include "io/address.h"
#include "parts/extract.h"

static void list(struct listing *listing)
{
    static const struct {
        const char *old, *new;
    } suffixes[] = {{".gz", ""}, {".gzip", ""},    {".zst", ""},      {".zstd", ""},
                    {".xz", ""}, {".tgz", ".tar"}, {".tzst", ".tar"}, {".txz", ".tar"}};
    struct container *container = &listing->container;
    struct span own = address_last_name(container->path);
    const char *text = (const char *)own.bytes, *suffix = "";

    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        size_t size = strlen(suffixes[i].old);

        if (own.size > size && strncasecmp(text + own.size - size, suffixes[i].old, size) == 0) {
            own.size -= size;
            suffix = suffixes[i].new;
            break;
        }
    }
    char *name = text_format("%.*s%s", (int)own.size, text, suffix);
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

/* pzstd starts with a skippable frame, which other formats have too. */
static enum match recognize_zstd(struct span head)
{
    static const char magic[] = "\x28\xb5\x2f\xfd";
    bool skips = head.size >= 8 && (load_le(head.bytes, 4) & ~15u) == 0x184d2a50;
    uint64_t at = skips ? 8 + load_le(head.bytes + 4, 4) : 0;

    return at < head.size && span_has_at(head, (size_t)at, magic, 4) ? MATCH_MAGIC : MATCH_NONE;
}

static enum match recognize_xz(struct span head)
{
    return span_starts_with(head, "\3757zXZ", 6) ? MATCH_MAGIC : MATCH_NONE;
}

const struct format format_gzip = {
    "gzip", recognize_gzip, list, .complete = complete, .holds_files = true, .is_wrapper = true};
const struct format format_zstd = {
    "zstd", recognize_zstd, list, .complete = complete, .holds_files = true, .is_wrapper = true};
const struct format format_xz = {
    "xz", recognize_xz, list, .complete = complete, .holds_files = true, .is_wrapper = true};
