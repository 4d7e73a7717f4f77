#include "image/metadata.h"

#include <ctype.h>
#include <stdio.h>
#include <zlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "image/image.h"
#include "io/spool.h"

enum { IHDR_SIZE = 13 };

static const uint8_t empty_idat[EMPTY_CHUNK] = {0, 0, 0, 0, 'I', 'D', 'A', 'T'};
static const uint8_t iend[EMPTY_CHUNK] = {0, 0, 0, 0, 'I', 'E', 'N', 'D', 0xae, 0x42, 0x60, 0x82};

static bool append(struct png_metadata *metadata, const uint8_t *bytes, size_t size)
{
    return !metadata->spool || spool_append(metadata->spool, bytes, size);
}

static void note_kept(struct png_metadata *metadata, uint32_t type)
{
    bool is_new = type != CHUNK_TYPE("tRNS") && metadata->type_count < MOST_CHUNK_TYPES;

    for (size_t i = 0; i < metadata->type_count; i++)
        is_new &= metadata->types[i] != type;
    if (is_new)
        metadata->types[metadata->type_count++] = type;
    metadata->needed = metadata->spool ? metadata->spool->size : 0;
}

/* Apple's iDOT has offsets into the IDAT chunks, which would be wrong for those that we write. */
static bool is_kept(uint32_t type)
{
    return type != CHUNK_TYPE("IHDR") && type != CHUNK_TYPE("IDAT") && type != CHUNK_TYPE("IEND") &&
           type != CHUNK_TYPE("iDOT");
}

/* By alpha in steps of 16, so that the nearly opaque lie among the opaque; then by a rough luma,
 * by alpha, and by index. */
static void rank_palette(struct png_palette *palette)
{
    uint32_t keys[PALETTE_SIZE];

    for (uint32_t i = 0; i < palette->count; i++) {
        const uint8_t *entry = palette->entries[i];
        uint32_t alpha = entry[3], luma = 2u * entry[0] + 4u * entry[1] + entry[2];

        keys[i] = alpha / 16 << 27 | luma << 16 | alpha << 8 | i;
    }
    for (size_t i = 0; i < PALETTE_SIZE; i++) {
        size_t rank = i < palette->count ? 0 : i;

        for (size_t other = 0; i < palette->count && other < palette->count; other++)
            rank += keys[other] < keys[i];
        palette->ranks[i] = (uint8_t)rank;
        palette->indexes[rank] = (uint8_t)i;
    }
}

/* Of each type the first that is valid counts, as in libpng. */
static void read_leading_chunk(struct png_metadata *metadata, uint32_t type, uint64_t size)
{
    struct png_header *header = &metadata->header;
    struct png_palette *palette = &metadata->palette;
    const uint8_t *data = metadata->data;

    if (type == CHUNK_TYPE("IHDR") && !header->width && size == IHDR_SIZE) {
        *header = (struct png_header){.width = (uint32_t)load_be(data, 4),
                                      .height = (uint32_t)load_be(data + 4, 4),
                                      .depth = data[8],
                                      .color_type = data[9],
                                      .interlaced = data[12]};
    } else if (type == CHUNK_TYPE("PLTE") && !palette->count && size <= sizeof metadata->data) {
        palette->count = (size_t)MIN(size / 3, 1u << MIN(header->depth, 8));
        for (size_t i = 0; i < palette->count; i++)
            memcpy(palette->entries[i], data + 3 * i, 3);
    } else if (type == CHUNK_TYPE("tRNS") && !palette->alphas && size <= palette->count) {
        palette->alphas = (size_t)size;
        for (size_t i = 0; i < size; i++)
            palette->entries[i][3] = data[i];
    }
}

static bool mark_pixels(struct png_metadata *metadata)
{
    if (metadata->has_pixels)
        return true;
    metadata->has_pixels = true;
    metadata->pixels_at = metadata->spool ? metadata->spool->size : 0;
    rank_palette(&metadata->palette);
    return append(metadata, empty_idat, sizeof empty_idat);
}

static bool mark_end(struct png_metadata *metadata)
{
    metadata->has_ended = true;
    return mark_pixels(metadata) && append(metadata, iend, sizeof iend);
}

static bool take_head(struct png_metadata *metadata, struct span *bytes)
{
    metadata->head[metadata->position++] = *bytes->bytes;
    span_skip(bytes, 1);
    if (metadata->position < CHUNK_HEAD)
        return true;
    uint32_t type = CHUNK_TYPE(metadata->head + 4);

    metadata->crc = (uint32_t)crc32_z(0, metadata->head + 4, 4);
    return type == CHUNK_TYPE("IDAT")
               ? mark_pixels(metadata)
               : !is_kept(type) || append(metadata, metadata->head, CHUNK_HEAD);
}

/* `done` bytes of the data came before, and `left` are to come. */
static bool take_data(struct png_metadata *metadata, struct span *bytes, uint64_t done,
                      uint64_t left)
{
    struct span data = {bytes->bytes, (size_t)MIN(bytes->size, left)};

    span_skip(bytes, data.size);
    metadata->position += data.size;
    if (done + left <= sizeof metadata->data)
        memcpy(metadata->data + done, data.bytes, data.size);
    if (!is_kept(CHUNK_TYPE(metadata->head + 4)))
        return true;
    metadata->crc = (uint32_t)crc32_z(metadata->crc, data.bytes, data.size);
    return append(metadata, data.bytes, data.size);
}

static bool take_crc(struct png_metadata *metadata, struct span *bytes, uint64_t size)
{
    uint32_t type = CHUNK_TYPE(metadata->head + 4);
    uint8_t byte = *bytes->bytes ^ (metadata->compact ? (uint8_t)(metadata->crc >> 24) : 0);

    span_skip(bytes, 1);
    metadata->crc <<= 8;
    if (is_kept(type) && !append(metadata, &byte, 1))
        return false;
    if (++metadata->position < EMPTY_CHUNK + size)
        return true;
    metadata->position = 0;
    if (is_kept(type))
        note_kept(metadata, type);
    if (!metadata->has_pixels)
        read_leading_chunk(metadata, type, size);
    return type != CHUNK_TYPE("IEND") || mark_end(metadata);
}

static bool take(void *context, struct span bytes)
{
    struct png_metadata *metadata = context;
    bool good = true;

    while (good && bytes.size && !metadata->has_ended) {
        uint64_t size = load_be(metadata->head, 4), done = metadata->position - CHUNK_HEAD;

        good = metadata->position < CHUNK_HEAD ? take_head(metadata, &bytes)
               : done < size                   ? take_data(metadata, &bytes, done, size - done)
                                               : take_crc(metadata, &bytes, size);
    }
    if (good && bytes.size && (good = append(metadata, bytes.bytes, bytes.size)))
        note_kept(metadata, CHUNK_TYPE("IEND"));
    return good;
}

void png_metadata_open(struct png_metadata *metadata, bool compact, struct source *spool)
{
    *metadata = (struct png_metadata){.sink = {take, metadata}, .compact = compact, .spool = spool};
    for (size_t i = 0; i < PALETTE_SIZE; i++)
        metadata->palette.entries[i][3] = UINT8_MAX;
}

bool png_metadata_finish(struct png_metadata *metadata)
{
    return metadata->position ? fail_damaged("its metadata ends within a chunk")
                              : metadata->has_ended || mark_end(metadata);
}

static bool is_valid(const struct png_header *header)
{
    unsigned depth = header->depth;

    return png_channels(header) &&
           (depth == 8 || (depth == 16 && header->color_type != PALETTE_TYPE) ||
            (png_channels(header) == 1 && (depth == 1 || depth == 2 || depth == 4)));
}

/* Without a palette, tRNS gives an alpha channel and at least 8 bits. */
bool png_metadata_suits(const struct png_metadata *metadata, const struct shape *shape)
{
    const struct png_header *header = &metadata->header;

    if (!is_valid(header) || header->width != shape->width || header->height != shape->height)
        return false;
    uint32_t channels = png_channels(header), maxval = (1u << header->depth) - 1;

    if (header->color_type == PALETTE_TYPE && !metadata->palette.count)
        return false;
    if (header->color_type == PALETTE_TYPE && !metadata->compact)
        return shape->channels >= 3 && shape->maxval == UINT8_MAX;
    if (header->color_type != PALETTE_TYPE && channels % 2 && shape->channels == channels + 1)
        return shape->maxval == MAX(maxval, UINT8_MAX);
    return shape->channels == channels && shape->maxval == maxval;
}

static const char *meaning_of(uint32_t type)
{
    static const struct {
        char type[5];
        const char *meaning;
    } known[] = {
        {"PLTE", "palette"},      {"acTL", "animation"},    {"bKGD", "background"},
        {"cHRM", "primaries"},    {"cICP", "colour space"}, {"eXIf", "Exif data"},
        {"fdAT", "later frames"}, {"gAMA", "gamma"},        {"iCCP", "colour profile"},
        {"iTXt", "text"},         {"pHYs", "pixel size"},   {"tEXt", "text"},
        {"tIME", "date"},         {"zTXt", "text"},         {"IEND", "bytes after the end"},
    };

    for (size_t i = 0; i < LENGTH(known); i++)
        if (CHUNK_TYPE(known[i].type) == type)
            return known[i].meaning;
    return NULL;
}

void png_metadata_name(const struct png_metadata *metadata, char text[CHUNK_NAMES_SIZE])
{
    *text = '\0';
    for (size_t i = 0; i < metadata->type_count; i++) {
        const char *meaning = meaning_of(metadata->types[i]);
        const char *joint = !i ? "" : i + 1 < metadata->type_count ? ", " : " and ";
        size_t length = strlen(text);
        char name[5] = "";

        for (size_t at = 0; at < 4; at++) {
            uint8_t letter = (uint8_t)(metadata->types[i] >> (24 - 8 * at));

            name[at] = (char)(isalpha(letter) ? letter : '?');
        }
        snprintf(text + length, CHUNK_NAMES_SIZE - length, meaning ? "%s%s (%s)" : "%s%s%s", joint,
                 meaning ? meaning : "", name);
    }
}
