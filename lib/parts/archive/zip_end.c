/* The records at a zip's end, which say where its directory is. */
#include <stdlib.h>

#include "parts/archive/zip.h"

enum {
    END_SIZE = 22,
    LOCATOR = 0x07064b50,
    LOCATOR_SIZE = 20,
    END64 = 0x06064b50,
    END64_SIZE = 56,
    TAIL = 128 << 10, /* the longest comment, and as much again for bytes after the archive */
};

struct ending {
    struct zip_directory directory;
    uint64_t at, stop; /* of the end record with its comment */
    bool split;
};

/* The locator's offset is off if there are bytes in front, but the record is nearly always just
 * before it. */
static bool read_end64(struct container *container, uint64_t locator, struct ending *ending,
                       uint64_t *at)
{
    if (locator < END64_SIZE)
        return false;
    *at = locator - END64_SIZE;
    if (number_at(container, *at, 4) != END64)
        *at = number_at(container, locator + 8, 8);
    if (*at > locator - END64_SIZE || number_at(container, *at, 4) != END64)
        return false;
    ending->split = number_at(container, *at + 16, 4);
    ending->directory = (struct zip_directory){
        .count = number_at(container, *at + 32, 8),
        .size = number_at(container, *at + 40, 8),
        .offset = number_at(container, *at + 48, 8),
        .zip64 = true,
    };
    return true;
}

/* The signature also turns up in comments and in stored members, so the fields must make sense.
 * Only the tail is read for that, since anything else would cost a request. */
static bool read_ending(struct container *container, uint64_t at, uint64_t tail,
                        struct ending *ending)
{
    struct zip_directory *directory = &ending->directory;
    uint64_t directory_end = at;

    *ending = (struct ending){
        .directory.count = number_at(container, at + 10, 2),
        .directory.size = number_at(container, at + 12, 4),
        .directory.offset = number_at(container, at + 16, 4),
        .at = at,
        .stop = at + END_SIZE + number_at(container, at + 20, 2),
        .split = number_at(container, at + 4, 2),
    };
    if (at >= LOCATOR_SIZE && number_at(container, at - LOCATOR_SIZE, 4) == LOCATOR &&
        !read_end64(container, at - LOCATOR_SIZE, ending, &directory_end))
        return false;
    if (ending->stop > container->size || directory->size > directory_end ||
        directory->offset > directory_end - directory->size)
        return false;
    directory->base = directory_end - directory->size - directory->offset;
    directory->offset += directory->base;
    if (!directory->size)
        return !directory->count && !directory->base;
    return directory->offset < tail || number_at(container, directory->offset, 4) == ZIP_ENTRY;
}

/* The last ending that does not lie in another's comment. */
static bool search_tail(struct container *container, size_t size, struct ending *best,
                        bool *signature_seen)
{
    uint64_t tail = container->size - size;
    uint8_t *bytes = allocate(size, 1);
    bool found = false;

    container_prefetch(container, tail, size);
    if (!container_check(container, bytes) || !bytes_at(container, tail, bytes, size))
        size = 0;
    for (size_t left = size; left >= END_SIZE && !container->failed; left--) {
        struct ending ending;
        size_t i = left - END_SIZE;

        if (!span_starts_with((struct span){bytes + i, END_SIZE}, "PK\5\6", 4))
            continue;
        *signature_seen = true;
        if (found && tail + i + END_SIZE + number_at(container, tail + i + 20, 2) < best->stop)
            continue;
        if (read_ending(container, tail + i, tail, &ending)) {
            *best = ending;
            found = true;
        }
    }
    free(bytes);
    return found && !container->failed;
}

/* The last block of a source is tried first, since a tensor may lie before it. */
static bool find_ending(struct container *container, struct ending *best, bool *signature_seen)
{
    uint64_t end = container->size;
    size_t size = (size_t)MIN(end, TAIL);
    uint64_t last = end ? end - source_block_at(container->source, end - 1).offset : 0;

    return (last < size && search_tail(container, (size_t)last, best, signature_seen) &&
            best->stop == end) ||
           search_tail(container, size, best, signature_seen);
}

bool zip_has_directory(struct container *container)
{
    struct ending ending;
    bool seen;

    return find_ending(container, &ending, &seen);
}

bool zip_ends_at(struct container *container, uint64_t end, struct zip_directory *directory)
{
    struct ending ending;

    if (end < END_SIZE || number_at(container, end - END_SIZE, 4) != ZIP_END ||
        !read_ending(container, end - END_SIZE, end, &ending) || ending.stop != end)
        return false;
    *directory = ending.directory;
    return !container->failed;
}

bool zip_find_directory(struct container *container, struct zip_directory *directory)
{
    struct ending ending;
    bool seen = false, found = find_ending(container, &ending, &seen);

    /* An archive that is cut short may happen to end near a zip that it stores. */
    bool inner = found && ending.directory.base && ending.stop < container->size &&
                 number_at(container, 0, 4) == ZIP_LOCAL;
    if (inner || !seen)
        return damaged(container, "it has no directory at its end, so it is probably truncated");
    if (!found)
        return damaged(container,
                       "it is truncated, or its end record does not point to a directory");
    if (ending.split)
        return container_check(container,
                               fail("is one volume of a split zip; join them with `zip -s 0`"));
    *directory = ending.directory;
    directory->end = ending.stop;
    return true;
}
