/* What a PNG has besides its pixels: its palette and its ancillary chunks. */
#ifndef IMAGE_METADATA_H
#define IMAGE_METADATA_H

#include "base/buffer.h"
#include "io/source.h"

#define CHUNK_TYPE(name)                                                                           \
    ((uint32_t)(name)[0] << 24 | (uint32_t)(name)[1] << 16 | (uint32_t)(name)[2] << 8 |            \
     (uint32_t)(name)[3])

enum { MOST_CHUNK_TYPES = 24, CHUNK_NAMES_SIZE = 1024 };

/* A set, in ascending order. Zeroed means empty. */
struct chunk_types {
    uint32_t items[MOST_CHUNK_TYPES];
    size_t count;
};

/* Starts zeroed, but for the spool. */
struct png_metadata {
    struct chunk_types types; /* of the chunks that the samples do not stand for */

    /* If the caller gives a spool, it gets the chunks from IHDR to IEND as they are, but with one
     * empty IDAT in place of the pixels. */
    struct source *spool;
    bool has_pixels;
};

/* Takes the next bytes of a PNG, which lie in a chunk of this type. */
bool png_metadata_add(struct png_metadata *metadata, uint32_t type, struct span bytes);

void chunk_types_merge(struct chunk_types *types, const struct chunk_types *others);

/* As in "palette (PLTE), gamma (gAMA) and tIME". */
void chunk_types_name(const struct chunk_types *types, char text[CHUNK_NAMES_SIZE]);

#endif
