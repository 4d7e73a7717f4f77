/* Finding a zip's central directory, by PKWARE's APPNOTE. */
#ifndef PARTS_ZIP_H
#define PARTS_ZIP_H

#include "parts/container.h"

enum { ZIP_LOCAL = 0x04034b50, ZIP_ENTRY = 0x02014b50, ZIP_ENTRY_SIZE = 46 };

struct zip_directory {
    uint64_t offset, size, count;
    uint64_t base; /* bytes in front of the archive, which its own offsets leave out */
    bool zip64;
};

bool zip_has_directory(struct container *container);

/* Leaves the cause in the container if there is none. */
bool zip_find_directory(struct container *container, struct zip_directory *directory);

#endif
