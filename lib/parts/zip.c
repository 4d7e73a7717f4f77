/* zip, and so npz, pth, wheel and apk: the central directory and the local headers. */
#include "parts/zip.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "parts/npy.h"

enum {
    LOCAL_SIZE = 30,
    ENCRYPTED = 1,
    ZIP64_FIELD = 1,
    DIRECTORY_LIMIT = 1 << 30,
};

static const char *const methods[] = {
    [0] = "store",     [1] = "shrink", [6] = "implode", [8] = "deflate",
    [9] = "deflate64", [12] = "bzip2", [14] = "lzma",   [20] = "zstd",
    [93] = "zstd",     [95] = "xz",    [98] = "ppmd",   [99] = "aes",
};

/* The flag for UTF-8 is wrong too often, in both directions, to go by. */
static const char *decode_name(struct container *container, const char *name,
                               struct buffer *decoded)
{
    if (utf8_is_valid(name))
        return name;
    decoded->size = 0;
    return container_check(container,
                           utf8_convert(decoded, "CP437",
                                        (struct span){(const uint8_t *)name, strlen(name) + 1}))
               ? decoded->data
               : "";
}

/* The zip64 field holds, in this order, just those of the three that overflowed. */
static void read_zip64(struct container *container, uint64_t at, uint64_t end, struct part *part)
{
    uint64_t *fields[] = {&part->unpacked, &part->bytes, &part->place};

    while (at + 4 <= end && number_at(container, at, 2) != ZIP64_FIELD)
        at += 4 + number_at(container, at + 2, 2);
    if (at + 4 > end)
        return;
    end = MIN(end, at + 4 + number_at(container, at + 2, 2));
    at += 4;
    for (size_t i = 0; i < LENGTH(fields); i++) {
        if (*fields[i] != UINT32_MAX)
            continue;
        *fields[i] = number_at(container, at, 8);
        at += 8;
        if (at > end || *fields[i] > INT64_MAX)
            container_damage(container, "a zip64 field is short or out of range");
    }
}

/* Returns where the next entry starts. */
static uint64_t read_entry(struct listing *listing, const struct zip_directory *directory,
                           uint64_t at, struct buffer *decoded)
{
    struct container *container = &listing->container;
    uint64_t end = directory->offset + directory->size;

    if (end - at < ZIP_ENTRY_SIZE || number_at(container, at, 4) != ZIP_ENTRY) {
        container_damage(container, "entry %zu of its directory is not one", listing->count);
        return end;
    }
    uint64_t method = number_at(container, at + 10, 2), name = at + ZIP_ENTRY_SIZE;
    uint64_t extra = name + number_at(container, at + 28, 2);
    uint64_t comment = extra + number_at(container, at + 30, 2);
    uint64_t next = comment + number_at(container, at + 32, 2);
    char numbered[32];
    struct part part = {
        .method = method < LENGTH(methods) && methods[method] ? methods[method] : numbered,
        .offset = UNKNOWN,
        .bytes = number_at(container, at + 20, 4),
        .unpacked = number_at(container, at + 24, 4),
        .place = number_at(container, at + 42, 4),
        .crc = (uint32_t)number_at(container, at + 16, 4),
        .has_crc = true,
        .encrypted = number_at(container, at + 8, 2) & ENCRYPTED,
    };

    snprintf(numbered, sizeof numbered, "method%" PRIu64, method);
    if (next > end)
        container_damage(container, "an entry runs past the end of its directory");
    read_zip64(container, extra, comment, &part);
    part.place += directory->base;
    part.name = decode_name(container, text_at(container, name, extra - name), decoded);
    if (part.place >= directory->offset || part.bytes + LOCAL_SIZE > directory->offset - part.place)
        container_damage(container, "%.200s lies outside the archive's data", part.name);
    parts_add(listing, part);
    return next;
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct zip_directory directory;
    struct buffer decoded = {0};

    if (!zip_find_directory(container, &directory) ||
        !container_limit(container, directory.count, PART_LIMIT, "parts") ||
        !container_limit(container, directory.size, DIRECTORY_LIMIT, "bytes of directory"))
        return;
    container_prefetch(container, directory.offset, directory.size);
    for (uint64_t at = directory.offset;
         at < directory.offset + directory.size && !container->failed;)
        at = read_entry(listing, &directory, at, &decoded);
    buffer_free(&decoded);

    /* Writers without zip64 let the count of 16 bits wrap, or stop it at its largest. */
    uint64_t count = listing->count;
    if (directory.zip64 ? count != directory.count
                        : count % 65536 != directory.count && MIN(count, 65535) != directory.count)
        container_damage(container, "its directory has %" PRIu64 " entries, but claims %" PRIu64,
                         count, directory.count);
}

/* The local header's name and extra field may differ in length from the directory's. */
static void locate(struct listing *listing, struct part *listed)
{
    struct container *container = &listing->container;
    struct part part = *listed;
    size_t length = strlen(part.name);
    struct npy_array array;

    if (number_at(container, part.place, 4) != ZIP_LOCAL)
        container_damage(container, "%.200s has no local header where the directory says",
                         part.name);
    part.offset = part.place + LOCAL_SIZE + number_at(container, part.place + 26, 2) +
                  number_at(container, part.place + 28, 2);
    if (!container_holds(container, part.offset, part.bytes, part.name))
        return;
    listed->offset = part.offset;
    if (length <= 4 || strcmp(part.name + length - 4, ".npy") != 0 ||
        strcmp(part.method, "store") != 0 || part.encrypted)
        return;
    if (npy_read_header(container, part.offset, part.bytes, &array)) {
        part.dtype = array.dtype;
        part.shape = dimensions_text(&array.dimensions);
        parts_replace(listing, listed, part);
    } else {
        container_check(container, !error_is_memory());
    }
}

static bool recognize(struct span head)
{
    return span_starts_with(head, "PK\3\4", 4) || span_starts_with(head, "PK\5\6", 4);
}

const struct format format_zip = {"zip", recognize, list, locate};
