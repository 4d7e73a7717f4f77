/* tar, in its V7, ustar, GNU and pax forms. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "parts/archive/tar_links.h"

enum { BLOCK = 512, PAX_LIMIT = 16 << 20, LONGEST_RECORD = 4 << 20 };

/* Where a header's fields lie. */
enum {
    SIZE = 124,
    CHECKSUM = 148,
    TYPE = 156,
    LINK = 157,
    MAGIC = 257,
    PREFIX = 345,
    GNU_EXTENDED = 482,
    GNU_REAL_SIZE = 483
};
enum {
    NAME_SIZE = 100,
    PREFIX_SIZE = 155,
    NUMBER_SIZE = 12,
    CHECKSUM_SIZE = 8,
    STILL_EXTENDED = 504
};

/* What earlier headers have said about the next member. */
struct overrides {
    char *name, *link;
    bool sparse_name;
    uint64_t size, sparse_size;
};

static const struct overrides none = {.size = UNKNOWN, .sparse_size = UNKNOWN};

/* Octal, or base 256 behind a set top bit. UNKNOWN if it is neither. */
static uint64_t number_in(const uint8_t *field, size_t size)
{
    uint64_t number = 0;
    size_t i = 0;

    if (field[0] == 0x80) {
        for (i = 1; i < size; i++)
            number = number >> 55 ? UNKNOWN : number << 8 | field[i];
        return number;
    }
    while (i < size && field[i] == ' ')
        i++;
    for (; i < size && field[i] >= '0' && field[i] <= '7'; i++)
        number = number << 3 | (field[i] & 7u);
    return i == size || !field[i] || field[i] == ' ' ? number : UNKNOWN;
}

/* Some old programs summed signed bytes. */
static bool is_header(const uint8_t *block)
{
    uint64_t stated = number_in(block + CHECKSUM, CHECKSUM_SIZE), sum = CHECKSUM_SIZE * ' ',
             high = 0;

    if (!stated || stated == UNKNOWN)
        return false;
    for (size_t i = 0; i < BLOCK; i++)
        sum += block[i];
    for (size_t i = CHECKSUM; i < CHECKSUM + CHECKSUM_SIZE; i++)
        sum -= block[i];
    for (size_t i = 0; stated != sum && i < BLOCK; i++)
        high += block[i] >> 7;
    return stated == sum || stated == sum - 256 * high;
}

static void set_text(struct container *container, char **field, const char *text)
{
    free(*field);
    *field = container->failed ? NULL : duplicate(text);
    container_check(container, *field);
}

/* Each record is "LENGTH key=value\n". Returns where the next one starts. */
static uint64_t read_pax_record(struct container *container, uint64_t at, uint64_t end,
                                struct overrides *next)
{
    char start[64] = "", *key;

    bytes_at(container, at, start, (size_t)MIN(sizeof start - 1, end - at));
    if (!*start)
        return end; /* padding */
    uint64_t length = strtoull(start, &key, 10);
    char *value = strchr(key, '=');
    if (*key++ != ' ' || length > end - at || length <= (uint64_t)(key - start)) {
        container_damage(container, "the pax record at byte %" PRIu64 " is malformed", at);
        return end;
    }
    if (!value || (uint64_t)(value + 1 - start) >= length)
        return at + length;
    *value++ = '\0';
    uint64_t skipped = (uint64_t)(value - start);
    bool sparse_name = strcmp(key, "GNU.sparse.name") == 0;
    /* An empty value leaves the header's own. */
    if (length == skipped + 1)
        return at + length;
    if (sparse_name || (strcmp(key, "path") == 0 && !next->sparse_name))
        set_text(container, &next->name, text_at(container, at + skipped, length - skipped - 1));
    else if (strcmp(key, "linkpath") == 0)
        set_text(container, &next->link, text_at(container, at + skipped, length - skipped - 1));
    else if (strcmp(key, "size") == 0)
        next->size = MIN(strtoull(value, NULL, 10), INT64_MAX);
    else if (strcmp(key, "GNU.sparse.realsize") == 0 || strcmp(key, "GNU.sparse.size") == 0)
        next->sparse_size = strtoull(value, NULL, 10);
    next->sparse_name |= sparse_name;
    return at + length;
}

/* V7 has no type for a folder, and marks it by a slash. */
static enum member_kind kind_of(uint8_t type, const char *name)
{
    static const enum member_kind kinds[UINT8_MAX + 1] = {
        ['1'] = MEMBER_HARDLINK, ['2'] = MEMBER_SYMLINK, ['3'] = MEMBER_SPECIAL,
        ['4'] = MEMBER_SPECIAL,  ['5'] = MEMBER_FOLDER,  ['6'] = MEMBER_SPECIAL,
        ['D'] = MEMBER_FOLDER};

    return kinds[type] == MEMBER_FILE && ends_with(name, "/") ? MEMBER_FOLDER : kinds[type];
}

static void add_member(struct listing *listing, const uint8_t *block, struct part part,
                       struct overrides *next)
{
    const char *header = (const char *)block;
    bool prefixed = memcmp(header + MAGIC, "ustar", 6) == 0 && header[PREFIX];
    char name[PREFIX_SIZE + NAME_SIZE + 2], link[NAME_SIZE + 1];

    snprintf(name, sizeof name, "%.*s%s%.*s", prefixed ? PREFIX_SIZE : 0, header + PREFIX,
             prefixed ? "/" : "", NAME_SIZE, header);
    part.name = next->name ? next->name : name;
    part.entry = kind_of(block[TYPE], part.name);
    snprintf(link, sizeof link, "%.*s", NAME_SIZE, header + LINK);
    if (part.entry == MEMBER_HARDLINK || part.entry == MEMBER_SYMLINK)
        part.link = next->link ? next->link : link;
    part.unpacked =
        block[TYPE] == 'S' ? number_in(block + GNU_REAL_SIZE, NUMBER_SIZE) : next->sparse_size;
    part.method = part.unpacked == UNKNOWN ? NULL : "sparse";
    parts_add(listing, part);
    free(next->name);
    free(next->link);
    *next = none;
}

/* In pax a hard link may carry its file's data, while some older programs state the size and write
 * none. What follows tells which. */
static bool link_has_data(struct container *container, uint64_t at, uint64_t size)
{
    static const uint8_t zeros[BLOCK];
    uint8_t block[BLOCK];

    return size && size < container->size && at + MAX(size, BLOCK) <= container->size &&
           bytes_at(container, at, block, BLOCK) && !is_header(block) &&
           memcmp(block, zeros, BLOCK) != 0;
}

/* Returns where the next header is. */
static uint64_t read_entry(struct listing *listing, const uint8_t *block, uint64_t at,
                           struct overrides *next)
{
    struct container *container = &listing->container;
    char type = (char)block[TYPE];
    bool describes = type && strchr("xXgLKV", type), dataless = type >= '1' && type <= '6';
    uint64_t size =
        !describes && next->size != UNKNOWN ? next->size : number_in(block + SIZE, NUMBER_SIZE);

    if (!is_header(block) || size == UNKNOWN)
        container_damage(container, "the header at byte %" PRIu64 " has a wrong checksum or size",
                         at);
    uint64_t start = at;
    at += BLOCK;
    size = dataless && !(type == '1' && link_has_data(container, at, size)) ? 0 : size;
    /* The map of a GNU sparse file goes on in blocks of its own. */
    for (bool more = type == 'S' && block[GNU_EXTENDED]; more; at += BLOCK)
        more = number_at(container, at + STILL_EXTENDED, 1);
    if (!describes) {
        add_member(listing, block, (struct part){.offset = at, .bytes = size}, next);
    } else if (container_holds(container, at, size, "an extended header")) {
        if ((type == 'L' || type == 'K') && size)
            set_text(container, type == 'L' ? &next->name : &next->link,
                     text_at(container, at, size - !number_at(container, at + size - 1, 1)));
        if ((type == 'x' || type == 'X') &&
            container_limit(container, size, PAX_LIMIT, "bytes in a pax header"))
            for (uint64_t record = at; record < at + size && !container->failed;)
                record = read_pax_record(container, record, at + size, next);
    }
    uint64_t end = at + (size + BLOCK - 1) / BLOCK * BLOCK;
    parts_add_filler(listing, filler_header, start, describes ? end : at);
    parts_add_filler(listing, filler_padding, describes ? end : at + size, end);
    return end;
}

/* The end marker, and the zeros that fill its record. Other bytes may follow those. */
static void name_end(struct listing *listing, uint64_t at)
{
    static const uint8_t zeros[BLOCK];
    struct container *container = &listing->container;
    uint64_t end = at;
    uint8_t block[BLOCK];

    while (listing->detailed && end - at < LONGEST_RECORD && container->size - end >= BLOCK &&
           bytes_at(container, end, block, BLOCK) && memcmp(block, zeros, BLOCK) == 0)
        end += BLOCK;
    parts_add_filler(listing, filler_padding, at, end);
}

static void list(struct listing *listing)
{
    static const uint8_t zeros[BLOCK];
    struct container *container = &listing->container;
    struct overrides next = none;
    uint8_t block[BLOCK];
    uint64_t at = 0;

    while (!(at == container->size && listing->count && !next.name) &&
           container_holds(container, at, BLOCK, "a header or its end marker") &&
           bytes_at(container, at, block, BLOCK) && memcmp(block, zeros, BLOCK) != 0)
        at = read_entry(listing, block, at, &next);
    if (at == container->size)
        listing->notice = "has no end marker, so it may have been truncated after its last member";
    if (!container->failed)
        name_end(listing, at);
    free(next.name);
    free(next.link);
}

static enum match recognize(struct span head)
{
    if (head.size >= BLOCK && is_header(head.bytes))
        return MATCH_PROOF;
    return span_has_at(head, MAGIC, "ustar", 6) || span_has_at(head, MAGIC, "ustar  ", 8)
               ? MATCH_LIKELY
               : MATCH_NONE;
}

const struct format format_tar = {"tar", recognize, list, .release = tar_links_release,
                                  .holds_files = true};
