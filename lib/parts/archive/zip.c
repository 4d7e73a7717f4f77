/* zip, and so npz, pth, wheel and apk: the central directory. */
#include "parts/archive/zip.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "parts/model/torch.h"

enum {
    ENCRYPTED = 1,
    HAS_DESCRIPTOR = 8,
    ZIP64_FIELD = 1,
    UNICODE_PATH_FIELD = 0x7075,
    DIRECTORY_SIGNATURE = 0x05054b50,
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

/* Narrows the extra fields from `at` to `end` to the data of one. */
static bool find_field(struct container *container, uint64_t id, uint64_t *at, uint64_t *end)
{
    while (*at + 4 <= *end && number_at(container, *at, 2) != id)
        *at += 4 + number_at(container, *at + 2, 2);
    if (*at + 4 > *end)
        return false;
    *end = MIN(*end, *at + 4 + number_at(container, *at + 2, 2));
    *at += 4;
    return true;
}

/* A Unicode Path field has a version, the CRC of the name that it stands for, and then the name in
 * UTF-8. After a rename by a program that does not know the field, the CRC no longer fits. */
static const char *read_name(struct container *container, uint64_t name, uint64_t extra,
                             uint64_t end, struct buffer *decoded)
{
    const char *text = text_at(container, name, extra - name);
    uint64_t at = extra;

    if (find_field(container, UNICODE_PATH_FIELD, &at, &end) && end - at > 5 &&
        number_at(container, at, 1) == 1 &&
        number_at(container, at + 1, 4) == crc32_z(0, (const uint8_t *)text, strlen(text)))
        text = text_at(container, at + 5, end - at - 5);
    return decode_name(container, text, decoded);
}

/* The zip64 field holds, in this order, just those of the three that overflowed. */
static void read_zip64(struct container *container, uint64_t at, uint64_t end, struct part *part)
{
    uint64_t *fields[] = {&part->unpacked, &part->bytes, &part->place};

    if (!find_field(container, ZIP64_FIELD, &at, &end))
        return;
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

    if (end - at >= 6 && number_at(container, at, 4) == DIRECTORY_SIGNATURE)
        return end;
    if (end - at < ZIP_ENTRY_SIZE || number_at(container, at, 4) != ZIP_ENTRY) {
        container_damage(container, "entry %zu of its directory has no signature", listing->count);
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
        .has_descriptor = number_at(container, at + 8, 2) & HAS_DESCRIPTOR,
    };

    snprintf(numbered, sizeof numbered, "method%" PRIu64, method);
    if (next > end)
        container_damage(container, "an entry runs past the end of its directory");
    read_zip64(container, extra, comment, &part);
    part.place += directory->base;
    part.name = read_name(container, name, extra, comment, decoded);
    if (part.place >= directory->offset ||
        part.bytes + ZIP_LOCAL_SIZE > directory->offset - part.place)
        container_damage(container, "%.200s lies outside the archive's data", part.name);
    parts_add(listing, part);
    return next;
}

/* An apk has its signatures just before the directory, with their size and a magic at the end. If
 * the last member leaves no room for them, its bytes are not read. */
static void add_apk_signatures(struct listing *listing, uint64_t directory)
{
    enum { LEAST_SIGNATURES = 512 }; /* they hold a certificate */
    static const char magic[] = "APK Sig Block 42";
    char last[sizeof magic - 1];
    const struct part *member = listing->count ? listing_part(listing, listing->count - 1) : NULL;
    uint64_t used = member ? member->place + ZIP_LOCAL_SIZE + member->bytes : 0;

    if (directory < 8 + sizeof last || directory - used < LEAST_SIGNATURES ||
        !bytes_at(&listing->container, directory - sizeof last, last, sizeof last) ||
        memcmp(last, magic, sizeof last) != 0)
        return;
    uint64_t size = number_at(&listing->container, directory - sizeof last - 8, 8);
    if (size <= directory - 8)
        parts_add_metadata(listing, "signatures", directory - size - 8, size + 8);
}

/* After set_crc32_options(False), torch.save writes 0 for every CRC. */
static void forgo_absent_crcs(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        if (listing_part(listing, i)->crc)
            return;
    for (size_t i = torch_zip_marker(listing) ? listing->count : 0; i-- > 0;)
        listing_part(listing, i)->has_crc = false;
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
    size_t before = listing->count;
    container_prefetch(container, directory.offset, directory.size);
    for (uint64_t at = directory.offset;
         at < directory.offset + directory.size && !container->failed;)
        at = read_entry(listing, &directory, at, &decoded);
    buffer_free(&decoded);

    /* Writers without zip64 let the count of 16 bits wrap, or stop it at its largest. */
    uint64_t count = listing->count - before;
    if (directory.zip64 ? count != directory.count
                        : count % 65536 != directory.count && MIN(count, 65535) != directory.count)
        container_damage(container, "its directory has %" PRIu64 " entries, but claims %" PRIu64,
                         count, directory.count);
    forgo_absent_crcs(listing);
    parts_add_filler(listing, filler_header, directory.offset, directory.end);
    if (listing->detailed)
        add_apk_signatures(listing, directory.offset);
}

void zip_list_appended(struct listing *listing)
{
    enum { END_SIZE = 22 };
    struct container *container = &listing->container;
    const struct format *outer = listing->format;
    size_t first = listing->count, kept = first;

    if (container->failed || container->size < END_SIZE ||
        number_at(container, container->size - END_SIZE, 4) != ZIP_END ||
        !zip_has_directory(container))
        return;
    listing->format = &format_zip;
    list(listing);
    for (size_t i = first; i < listing->count; i++) {
        struct part *part = listing_part(listing, i);

        listing_locate(listing, part);
        if (listing->detailed || part->bytes >= LARGE_PART)
            *listing_part(listing, kept++) = *part;
        else
            free(part->texts);
    }
    listing->count = kept;
    listing->format = outer;
    /* It may be the last bytes of some part, and no archive of the container's own. */
    if (container->malformed) {
        while (listing->count > first)
            free(listing_part(listing, --listing->count)->texts);
        container->failed = container->malformed = false;
    }
}

static enum match recognize(struct span head)
{
    return span_starts_with(head, "PK\3\4", 4) || span_starts_with(head, "PK\5\6", 4) ? MATCH_MAGIC
                                                                                      : MATCH_NONE;
}

const struct format format_zip = {"zip",      recognize,    list,
                                  zip_locate, zip_complete, .holds_files = true};
