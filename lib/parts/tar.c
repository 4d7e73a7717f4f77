/* tar, in its V7, ustar, GNU and pax forms. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts/parts.h"

enum { BLOCK = 512, PAX_LIMIT = 16 << 20 };

/* Where a header's fields lie. */
enum {
    SIZE = 124,
    CHECKSUM = 148,
    TYPE = 156,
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
    char *name;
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
    uint64_t stated = number_in(block + CHECKSUM, CHECKSUM_SIZE), sum = 0, high = 0;

    for (size_t i = 0; i < BLOCK; i++) {
        uint8_t byte = i >= CHECKSUM && i < CHECKSUM + CHECKSUM_SIZE ? ' ' : block[i];

        sum += byte;
        high += byte >> 7;
    }
    return stated == sum || (stated && stated == sum - 256 * high);
}

static void set_name(struct container *container, struct overrides *next, const char *name)
{
    free(next->name);
    next->name = container->failed ? NULL : duplicate(name);
    container_check(container, next->name);
}

/* Each record is "LENGTH key=value\n". Returns where the next one starts. */
static uint64_t read_pax_record(struct container *container, uint64_t at, uint64_t end,
                                struct overrides *next)
{
    char start[64] = "", *key;

    bytes_at(container, at, start, (size_t)MIN(sizeof start - 1, end - at));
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
    if (sparse_name || (strcmp(key, "path") == 0 && !next->sparse_name))
        set_name(container, next, text_at(container, at + skipped, length - skipped - 1));
    else if (strcmp(key, "size") == 0)
        next->size = MIN(strtoull(value, NULL, 10), INT64_MAX);
    else if (strcmp(key, "GNU.sparse.realsize") == 0 || strcmp(key, "GNU.sparse.size") == 0)
        next->sparse_size = strtoull(value, NULL, 10);
    next->sparse_name |= sparse_name;
    return at + length;
}

static void add_member(struct listing *listing, const uint8_t *block, struct part part,
                       struct overrides *next)
{
    const char *header = (const char *)block;
    bool prefixed = memcmp(header + MAGIC, "ustar", 6) == 0 && header[PREFIX];
    char name[PREFIX_SIZE + NAME_SIZE + 2];

    snprintf(name, sizeof name, "%.*s%s%.*s", prefixed ? PREFIX_SIZE : 0, header + PREFIX,
             prefixed ? "/" : "", NAME_SIZE, header);
    part.name = next->name ? next->name : name;
    part.unpacked =
        block[TYPE] == 'S' ? number_in(block + GNU_REAL_SIZE, NUMBER_SIZE) : next->sparse_size;
    part.method = part.unpacked == UNKNOWN ? NULL : "sparse";
    parts_add(listing, part);
    free(next->name);
    *next = none;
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
    size = dataless ? 0 : size;
    at += BLOCK;
    /* The map of a GNU sparse file goes on in blocks of its own. */
    for (bool more = type == 'S' && block[GNU_EXTENDED]; more; at += BLOCK)
        more = number_at(container, at + STILL_EXTENDED, 1);
    if (!describes) {
        add_member(listing, block, (struct part){.offset = at, .bytes = size}, next);
    } else if (container_holds(container, at, size, "an extended header")) {
        if (type == 'L' && size)
            set_name(container, next,
                     text_at(container, at, size - !number_at(container, at + size - 1, 1)));
        if ((type == 'x' || type == 'X') &&
            container_limit(container, size, PAX_LIMIT, "bytes in a pax header"))
            for (uint64_t record = at; record < at + size && !container->failed;)
                record = read_pax_record(container, record, at + size, next);
    }
    return at + (size + BLOCK - 1) / BLOCK * BLOCK;
}

static void list(struct listing *listing)
{
    static const uint8_t zeros[BLOCK];
    struct container *container = &listing->container;
    struct overrides next = none;
    uint8_t block[BLOCK];

    for (uint64_t at = 0; container_holds(container, at, BLOCK, "a header or its end marker") &&
                          bytes_at(container, at, block, BLOCK) &&
                          memcmp(block, zeros, BLOCK) != 0;)
        at = read_entry(listing, block, at, &next);
    free(next.name);
}

static bool recognize(struct span head)
{
    return (head.size >= BLOCK && is_header(head.bytes)) ||
           (head.size >= MAGIC + 6 &&
            (memcmp(head.bytes + MAGIC, "ustar", 6) == 0 ||
             memcmp(head.bytes + MAGIC, "ustar ", 6) == 0) &&
            !span_starts_with(head, "PK\3\4", 4));
}

const struct format format_tar = {"tar", recognize, .list = list};
