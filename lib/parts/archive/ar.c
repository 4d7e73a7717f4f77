/* ar, as in static libraries and Debian packages, with the long names of GNU and of BSD. */
#include <inttypes.h>
#include <stdlib.h>

#include "parts/parts.h"

#define MAGIC "!<arch>\n"

enum { MAGIC_SIZE = 8, HEADER = 60, NAME_SIZE = 16, SIZE = 48, SIZE_SIZE = 10, TRAILER = 58 };

/* The member "//", in which each name ends with a slash and a newline, or for Microsoft a NUL. */
struct long_names {
    uint64_t offset, size;
};

static char *long_name(struct container *container, struct long_names names, uint64_t start)
{
    uint64_t end = start;

    if (start >= names.size)
        container_damage(container, "a name lies outside its table of names");
    for (uint64_t byte; end < names.size && end - start <= NAME_LIMIT &&
                        (byte = number_at(container, names.offset + end, 1)) && byte != '\n';)
        end++;
    return text_at(container, names.offset + start, end - start);
}

/* BSD puts a long name before the data, and pads it with NULs. */
static char *leading_name(struct container *container, struct part *part, uint64_t size)
{
    if (size > part->bytes)
        container_damage(container, "a name is longer than its member");
    char *name = long_name(container, (struct long_names){part->offset, size}, 0);
    part->offset += size;
    part->bytes -= size;
    return name;
}

static void add_member(struct listing *listing, struct part part, char *name,
                       struct long_names names)
{
    struct container *container = &listing->container;

    if (name[0] == '/' && name[1] >= '0' && name[1] <= '9')
        name = long_name(container, names, strtoull(name + 1, NULL, 10));
    else if (strncmp(name, "#1/", 3) == 0 && name[3])
        name = leading_name(container, &part, strtoull(name + 3, NULL, 10));
    bool table = !name[strspn(name, "/")] || strcmp(name, "/SYM64/") == 0 ||
                 strncmp(name, "__.SYMDEF", 9) == 0;
    size_t length = strlen(name);

    parts_add_filler(listing, filler_header, part.place, part.offset + (table ? part.bytes : 0));
    if (table && part.bytes >= LARGE_PART)
        parts_add_metadata(listing, strcmp(name, "//") == 0 ? "names" : "symbols", part.offset,
                           part.bytes);
    if (table)
        return;
    name[length - (name[length - 1] == '/')] = '\0';
    part.name = name;
    parts_add(listing, part);
}

static void list(struct listing *listing)
{
    struct container *container = &listing->container;
    struct long_names names = {0};
    char header[HEADER], *end;

    listing->alignment = 2;
    parts_add_filler(listing, filler_header, 0, MAGIC_SIZE);
    for (uint64_t at = MAGIC_SIZE;
         at < container->size && bytes_at(container, at, header, HEADER);) {
        bool ended = memcmp(header + TRAILER, "`\n", 2) == 0;

        header[SIZE + SIZE_SIZE] = header[NAME_SIZE] = '\0';
        struct part part = {
            .offset = at + HEADER, .bytes = strtoull(header + SIZE, &end, 10), .place = at};
        if (!ended || end == header + SIZE)
            container_damage(container, "there is no header at byte %" PRIu64, at);
        if (!container_holds(container, part.offset, part.bytes, "a member"))
            return;
        for (size_t length = strlen(header); length && header[length - 1] == ' ';)
            header[--length] = '\0';
        if (strcmp(header, "//") == 0)
            names = (struct long_names){part.offset, part.bytes};
        add_member(listing, part, header, names);
        at = part.offset + part.bytes + part.bytes % 2;
    }
}

static enum match recognize(struct span head)
{
    return span_starts_with(head, MAGIC, MAGIC_SIZE) ? MATCH_MAGIC : MATCH_NONE;
}

const struct format format_ar = {"ar", recognize, list, .holds_files = true};
