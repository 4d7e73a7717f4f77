/* ELF, of either class and byte order: its sections, or if it has none, its loaded segments. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/byteorder.h"
#include "parts/archive/zip.h"

enum { SHT_NULL = 0, SHT_NOBITS = 8, SHF_COMPRESSED = 0x800, SHN_XINDEX = 0xffff, PT_LOAD = 1 };

/* An address, an offset and a size are each one word, of 4 or 8 bytes by the class. */
struct elf {
    struct container *container;
    size_t word;
};

struct header_table {
    uint64_t offset, entry_size, count;
};

struct section {
    uint64_t name, type, flags, offset, size, link;
};

static struct section read_section(const struct elf *elf, const struct header_table *table,
                                   uint64_t number)
{
    uint64_t at = table->offset + number * table->entry_size;
    size_t word = elf->word;

    return (struct section){
        .name = number_at(elf->container, at, 4),
        .type = number_at(elf->container, at + 4, 4),
        .flags = number_at(elf->container, at + 8, word),
        .offset = number_at(elf->container, at + 8 + 2 * word, word),
        .size = number_at(elf->container, at + 8 + 3 * word, word),
        .link = number_at(elf->container, at + 8 + 4 * word, 4),
    };
}

static bool check_table(struct container *container, const struct header_table *table,
                        uint64_t least_size)
{
    if (table->count && table->entry_size < least_size)
        return damaged(container, "its headers are too small");
    return container_limit(container, table->count, PART_LIMIT, "parts") &&
           container_holds(container, table->offset, table->count * table->entry_size,
                           "a table of headers");
}

static const char *read_name(struct container *container, const struct section *names,
                             uint64_t start)
{
    uint64_t end = start;

    while (end < names->size && end - start <= NAME_LIMIT &&
           number_at(container, names->offset + end, 1))
        end++;
    return start < end ? text_at(container, names->offset + start, end - start) : "";
}

/* A compressed section starts with three words: the method, the size and the alignment. */
static void read_compression(const struct elf *elf, struct part *part)
{
    uint64_t method = number_at(elf->container, part->offset, 4);

    part->method = method == 1 ? "zlib" : method == 2 ? "zstd" : "unknown";
    part->unpacked = number_at(elf->container, part->offset + elf->word, elf->word);
    part->lead = (uint8_t)(3 * elf->word);
    if (part->bytes < part->lead)
        container_damage(elf->container, "a compressed section is shorter than its header");
}

/* The older way: .zdebug for .debug, and a magic and the big-endian size before the stream. */
static void read_gnu_compression(struct container *container, struct part *part)
{
    uint8_t header[12];

    if (part->bytes < sizeof header || !bytes_at(container, part->offset, header, sizeof header) ||
        memcmp(header, "ZLIB", 4) != 0)
        return;
    part->method = "zlib";
    part->unpacked = MIN(load_be(header + 4, 8), INT64_MAX);
    part->lead = sizeof header;
}

static void list_sections(struct listing *listing, const struct elf *elf, struct header_table table,
                          uint64_t names_number)
{
    struct container *container = elf->container;

    /* Numbers that do not fit the file's header stand in section 0. */
    if (!container_holds(container, table.offset, table.entry_size, "its section headers"))
        return;
    struct section first = read_section(elf, &table, 0), names = {0};
    table.count = table.count ? table.count : first.size;
    names_number = names_number == SHN_XINDEX ? first.link : names_number;
    if (!check_table(container, &table, 16 + 6 * elf->word))
        return;
    parts_add_filler(listing, filler_header, table.offset,
                     table.offset + table.count * table.entry_size);
    if (names_number && names_number < table.count)
        names = read_section(elf, &table, names_number);
    container_holds(container, names.offset, names.size, "the names of its sections");
    for (uint64_t i = 1; i < table.count && !container->failed; i++) {
        struct section section = read_section(elf, &table, i);
        struct part part = {.offset = section.offset, .bytes = section.size};

        if (section.type == SHT_NULL)
            continue;
        part.name = read_name(container, &names, section.name);
        if (section.type == SHT_NOBITS || !section.size)
            part = (struct part){part.name, .offset = MIN(section.offset, container->size)};
        else if (section.flags & SHF_COMPRESSED)
            read_compression(elf, &part);
        else if (strncmp(part.name, ".zdebug", strlen(".zdebug")) == 0)
            read_gnu_compression(container, &part);
        parts_add(listing, part);
    }
}

static void list_segments(struct listing *listing, const struct elf *elf, struct header_table table)
{
    struct container *container = elf->container;
    char name[32];

    check_table(container, &table, 8 + 6 * elf->word);
    for (uint64_t i = 0; i < table.count && !container->failed; i++) {
        uint64_t at = table.offset + i * table.entry_size;

        snprintf(name, sizeof name, "segment%" PRIu64, i);
        uint64_t offset = number_at(container, at + elf->word, elf->word);
        uint64_t bytes = number_at(container, at + 4 * elf->word, elf->word);
        if (number_at(container, at, 4) == PT_LOAD)
            parts_add(listing,
                      (struct part){name, .offset = bytes ? offset : MIN(offset, container->size),
                                    .bytes = bytes});
    }
}

/* Segments start at pages, and a section within one is aligned to at most a page. */
static uint64_t alignment_of(const struct elf *elf, struct header_table table)
{
    uint64_t most = 4096, size = 8 + 6 * elf->word;

    for (uint64_t i = 0; i < table.count && table.offset < elf->container->size; i++) {
        uint64_t end = table.offset + i * table.entry_size + size;

        if (end <= elf->container->size)
            most = MAX(most, number_at(elf->container, end - elf->word, elf->word));
    }
    return most;
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    uint64_t class = number_at(container, 4, 1), order = number_at(container, 5, 1);
    struct elf elf = {container, class == 2 ? 8 : 4};
    uint64_t offsets = 24 + elf.word, sizes = 30 + 3 * elf.word;

    if (class < 1 || class > 2 || order < 1 || order > 2)
        container_damage(container, "its class or byte order is unknown");
    container->big_endian = order == 2;
    struct header_table segments = {number_at(container, offsets, elf.word),
                                    number_at(container, sizes, 2),
                                    number_at(container, sizes + 2, 2)};
    struct header_table sections = {number_at(container, offsets + elf.word, elf.word),
                                    number_at(container, sizes + 4, 2),
                                    number_at(container, sizes + 6, 2)};
    uint64_t names = number_at(container, sizes + 8, 2);
    if (sections.offset)
        list_sections(listing, &elf, sections, names);
    /* A core file may have a section 0 and no other. */
    if (!listing->count)
        list_segments(listing, &elf, segments);
    if (!listing->detailed)
        return;
    listing->alignment = alignment_of(&elf, segments);
    parts_add_filler(listing, filler_header, 0, sizes + 10);
    parts_add_filler(listing, filler_header, segments.offset,
                     segments.offset + segments.count * segments.entry_size);
    container->big_endian = false;
    zip_list_appended(listing);
}

static enum match recognize(struct span head)
{
    return span_starts_with(head, "\177ELF", 4) ? MATCH_MAGIC : MATCH_NONE;
}

const struct format format_elf = {"ELF", recognize, .list = list};
