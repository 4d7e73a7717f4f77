/* What a PNG has besides its samples: its depth and interlacing, its palette, its ancillary chunks
 * (an animation's frames are among those), and any bytes after its end. */
#ifndef IMAGE_METADATA_H
#define IMAGE_METADATA_H

#include "io/sink.h"
#include "io/source.h"

#define CHUNK_TYPE(name)                                                                           \
    ((uint32_t)(name)[0] << 24 | (uint32_t)(name)[1] << 16 | (uint32_t)(name)[2] << 8 |            \
     (uint32_t)(name)[3])

#define METADATA_UNFIT "its metadata does not suit its pixels"

enum { PALETTE_SIZE = 256, PALETTE_TYPE = 3, CHUNK_HEAD = 8, EMPTY_CHUNK = 12 };
enum { MOST_CHUNK_TYPES = 24, CHUNK_NAMES_SIZE = 1024 };

struct shape;

/* The fields of IHDR. */
struct png_header {
    uint32_t width, height;
    uint8_t depth, color_type;
    bool interlaced;
};

struct png_palette {
    uint8_t entries[PALETTE_SIZE][4]; /* red, green, blue and alpha */
    size_t count, alphas;             /* how many PLTE and tRNS give; the rest are opaque black */

    /* An index's place in the order of brightness, which suits prediction, and the inverse. */
    uint8_t ranks[PALETTE_SIZE], indexes[PALETTE_SIZE];
};

struct png_metadata {
    struct sink sink; /* takes the PNG from its first chunk on */

    /* The samples of a palette image are the ranks of its indexes, and not its colours. And each
     * CRC is XORed with the right one on its way to the spool, which makes it 0, or restores it. */
    bool compact;

    struct png_header header;
    struct png_palette palette;
    uint32_t types[MOST_CHUNK_TYPES]; /* of the chunks that samples cannot stand for */
    size_t type_count;

    /* If there is a spool, it gets all but IHDR, with one empty IDAT in place of the pixels. */
    struct source *spool;
    uint64_t pixels_at; /* that IDAT */
    uint64_t needed;    /* the spool's size, less an IDAT and an IEND that nothing follows */

    /* The chunk that the sink is in. */
    uint8_t head[CHUNK_HEAD], data[3 * PALETTE_SIZE];
    uint64_t position;
    uint32_t crc;
    bool has_pixels, has_ended;
};

/* The struct must stay where it is. `spool` may be NULL, and is the caller's to close. */
void png_metadata_open(struct png_metadata *metadata, bool compact, struct source *spool);

/* Adds the IDAT and the IEND, if the sink has had none. */
bool png_metadata_finish(struct png_metadata *metadata);

/* Whether reading a PNG with this metadata gives samples of this shape. */
bool png_metadata_suits(const struct png_metadata *metadata, const struct shape *shape);

/* Names the types, as in "palette (PLTE), gamma (gAMA) and prIv". */
void png_metadata_name(const struct png_metadata *metadata, char text[CHUNK_NAMES_SIZE]);

/* The palette whose ranks the samples are, or NULL. `metadata` may be NULL. */
static inline const struct png_palette *ranked_palette(const struct png_metadata *metadata)
{
    return metadata && metadata->compact && metadata->header.color_type == PALETTE_TYPE
               ? &metadata->palette
               : NULL;
}

static inline uint32_t palette_channels(const struct png_palette *palette)
{
    return palette->alphas ? 4 : 3;
}

/* An index is one channel. 0 for an invalid type. */
static inline uint32_t png_channels(const struct png_header *header)
{
    static const uint8_t by_type[] = {1, 0, 3, [PALETTE_TYPE] = 1, 2, 0, 4};

    return header->color_type < sizeof by_type ? by_type[header->color_type] : 0;
}

#endif
