/* Finding a zip's central directory, by PKWARE's APPNOTE. */
#ifndef PARTS_ARCHIVE_ZIP_H
#define PARTS_ARCHIVE_ZIP_H

#include "parts/parts.h"

enum {
    ZIP_LOCAL = 0x04034b50,
    ZIP_LOCAL_SIZE = 30,
    ZIP_ENTRY = 0x02014b50,
    ZIP_ENTRY_SIZE = 46,
    ZIP_END = 0x06054b50
};

struct zip_directory {
    uint64_t offset, size, count;
    uint64_t base; /* bytes in front of the archive, which its own offsets leave out */
    uint64_t end;  /* of the archive, after its comment */
    bool zip64;
};

bool zip_has_directory(struct container *container);

/* Leaves the cause in the container if there is none. */
bool zip_find_directory(struct container *container, struct zip_directory *directory);

/* Whether an archive without a comment ends exactly there. */
bool zip_ends_at(struct container *container, uint64_t end, struct zip_directory *directory);

/* Adds the members of a zip that ends a container of another format, if there is one. */
void zip_list_appended(struct listing *listing);

/* zip_local.c */
void zip_locate(struct listing *listing, struct part *part);
void zip_complete(struct listing *listing);

#endif
